test_programs += [[executable('test_formats', 'formats.cpp', 'number_table.cpp',
  dependencies: [test_support_dep, gridless_dep, format_deps], override_options: ['optimization=0']), ['host']]]
