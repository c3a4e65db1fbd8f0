poisson_test_libs = [static_library('hpp_poisson_reference', 'reference.cpp',
  dependencies: [poisson_dep, test_support_dep])]
if with_cuda
  poisson_test_libs += static_library('hpp_poisson_test_streams', nvcc.process('streams.cu'))
endif
test_programs += [
  [executable('test_poisson', 'accuracy.cpp', 'agreement.cpp', 'operators.cpp', 'ranks.cpp', 'refusals.cpp',
    link_with: poisson_test_libs,
    dependencies: [poisson_dep, test_support_dep]), ['host', 'device', 'gpu', 'ranks']],
  [executable('test_poisson_command', 'command.cpp',
    cpp_args: ['-DHPP_COMMAND="@0@"'.format(hpp_command.full_path()),
               '-DHPP_SOURCES="@0@"'.format(meson.project_source_root())],
    link_depends: hpp_command,
    link_with: poisson_test_libs,
    dependencies: [poisson_dep, test_support_dep]), ['host', 'device']],
]

test('the Poisson example',
  executable('example_poisson', '../../examples/poisson.cpp', dependencies: poisson_dep),
  env: {'OMP_WAIT_POLICY': 'passive'}, suite: 'cpu')
