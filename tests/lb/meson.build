test_programs += [[executable('test_lb',
  'access.cpp', 'command.cpp', 'flows.cpp', 'permeability.cpp', 'restart.cpp', 'stream_sweep.cpp',
  'structure.cpp', 'thermal.cpp',
  cpp_args: '-DHPP_COMMAND="@0@"'.format(hpp_command.full_path()),
  link_depends: hpp_command,
  override_options: 'optimization=1',
  dependencies: [test_support_dep, lb_dep, grid_dep, json_dep],
  link_language: 'cpp'), ['host', 'device']]]
