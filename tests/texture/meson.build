test_programs += [[executable('test_texture', 'components.cpp', 'texture.cpp',
  dependencies: [test_support_dep, texture_dep], override_options: ['optimization=1']), ['host', 'device']]]
