test_programs += [[executable('test_texture', 'texture.cpp',
  dependencies: [test_support_dep, texture_dep]), ['host', 'device']]]
