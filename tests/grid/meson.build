test_programs += [[executable('test_grid', 'vti.cpp', dependencies: [test_support_dep, io_dep],
  cpp_args: '-DHPP_GRID_SAMPLES="@0@"'.format(meson.current_source_dir() / 'samples')), ['host', 'reference']]]
