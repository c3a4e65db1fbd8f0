test_programs += [[executable('test_laws', 'closed_forms.cpp', 'every_law.cpp', 'thermal_laws.cpp', 'twins.cpp',
  dependencies: [test_support_dep, elastic_point_dep, run_dep, point_case_dep], override_options: ['optimization=0']), ['device', 'host', 'ranks']]]
