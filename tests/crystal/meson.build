test_programs += [[executable('test_crystal', 'crystal.cpp', 'elastic.cpp', 'interactions.cpp', 'return_map.cpp',
  dependencies: [test_support_dep, gridless_dep]), ['host']]]
