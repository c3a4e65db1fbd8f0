# tools/fuzz builds this with Clang. Elsewhere it is a target only so that the linter knows its flags.
executable('fuzz_readers', 'main.cpp', 'case_targets.cpp', 'folder_targets.cpp', 'hdf5_targets.cpp',
  'state_targets.cpp', 'text_targets.cpp',
  override_options: as_one,
  cpp_args: '-DHPP_FUZZ_SEEDS="@0@"'.format(meson.current_source_dir() / 'seeds'),
  link_args: '-fsanitize=fuzzer',
  include_directories: test_inc,
  dependencies: [run_dep, point_case_dep, hdf5_dep, json_dep, lb_dep, toml_dep, zip_dep, zlib_dep],
  build_by_default: false)
