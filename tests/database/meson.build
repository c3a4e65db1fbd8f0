test_programs += [[executable('test_return_map_database', 'return_map.cpp',
  dependencies: [test_support_dep, gridless_dep], override_options: ['optimization=1']), ['device', 'ranks', 'slow']]]
