test_programs += [[executable('test_crystal', 'crystal.cpp', 'elastic.cpp', 'interactions.cpp', 'return_map.cpp',
  dependencies: [test_support_dep, elastic_point_dep, gridless_dep]), ['host']]]
