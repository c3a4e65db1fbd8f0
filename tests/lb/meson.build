lb_gpu_tests = []
if with_cuda
  lb_gpu_tests += static_library('lb_gpu_tests', nvcc.process('gpu.cu'))
endif
test_programs += [[executable('test_lb',
  'access.cpp', 'command.cpp', 'flows.cpp', 'permeability.cpp', 'ranks.cpp', 'restart.cpp', 'storage.cpp',
  'stream_sweep.cpp', 'structure.cpp', 'thermal.cpp',
  cpp_args: '-DHPP_BUILD="@0@"'.format(meson.project_build_root()),
  link_depends: [hpp_command, sheared_channel_example],
  link_whole: lb_gpu_tests,
  override_options: 'optimization=1',
  dependencies: [test_support_dep, lb_dep, io_dep, json_dep]),
  ['host', 'device', 'ranks', 'slow'] + (with_cuda ? ['gpu'] : [])]]
test_programs += [[executable('test_lb_stored', 'stored.cpp',
  cpp_args: '-DHPP_STORED="@0@"'.format(meson.current_source_dir()),
  override_options: 'optimization=1',
  dependencies: [test_support_dep, lb_dep]), ['host', 'ranks']]]
