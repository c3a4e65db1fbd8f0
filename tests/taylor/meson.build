test_programs += [
  [executable('test_taylor', 'database.cpp', 'integrator.cpp', 'oracle.cpp', 'restart.cpp',
    dependencies: [test_support_dep, io_dep], override_options: ['optimization=1'], link_language: 'cpp'),
   ['device', 'reference']],
  [executable('test_accuracy', 'accuracy.cpp',
    dependencies: [test_support_dep, io_dep], override_options: ['optimization=1'], link_language: 'cpp'),
   ['device']],
]
