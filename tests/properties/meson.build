test_programs += [[executable('test_properties', 'every_scheme.cpp', 'forged_states.cpp', 'invariance.cpp',
  'round_trips.cpp', 'stored.cpp', 'trials.cpp',
  cpp_args: '-DHPP_STORED="@0@"'.format(meson.current_source_dir() / 'stored'),
  override_options: ['optimization=0'],
  dependencies: [test_support_dep, run_dep, point_case_dep, boost_dep, zlib_dep]),
  ['host', 'device']]]
