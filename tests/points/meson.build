test_programs += [
  [executable('test_points', 'points.cpp', dependencies: [test_support_dep, gridless_dep],
    override_options: ['optimization=0']),
   ['device']],
]

test('example material points',
  executable('example_material_points', '../../examples/material_points.cpp', dependencies: gridless_dep,
             override_options: ['optimization=0']),
  suite: 'cpu')

if test_python.found()
  test('material points in other programs', with_python ? interpreter : test_python,
    args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', files('test_hosts.py')],
    env: {'HPP_BUILD': meson.project_build_root(), 'OMP_WAIT_POLICY': 'passive'},
    depends: [hpp_command, points_library], suite: 'cpu', timeout: 1800)
endif
