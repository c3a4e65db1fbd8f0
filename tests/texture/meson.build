test_programs += [[executable('test_texture',
  'components.cpp', 'factors.cpp', 'harmonics.cpp', 'representatives.cpp', 'statistics.cpp', 'texture.cpp',
  dependencies: [test_support_dep, taylor_dep], override_options: ['optimization=1']), ['host', 'device']]]
