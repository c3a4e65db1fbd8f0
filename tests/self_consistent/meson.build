test_programs += [[executable('test_self_consistent', 'closed_forms.cpp', 'integrator.cpp',
  dependencies: [test_support_dep, gridless_dep], override_options: ['optimization=0']), ['device', 'host', 'ranks']]]
