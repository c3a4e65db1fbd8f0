test_inc = include_directories('.', '../include', '../src')
test_support_dep = declare_dependency(
  link_with: static_library('hpp_test_support', 'support/main.cpp', dependencies: [core_dep, doctest_dep]),
  include_directories: test_inc,
  dependencies: [core_dep, doctest_dep])

# Each folder adds entries of the form [program, the doctest suites that it has]; see support/support.hpp.
test_programs = []
subdir('core')
subdir('spectral')
subdir('crystal')
subdir('texture')
subdir('taylor')
subdir('calibration')
subdir('formats')
subdir('field')
subdir('lb')
subdir('grid')
subdir('poisson')
subdir('voxel')
subdir('cli')
subdir('points')

reference_data = meson.project_source_root() / '..' / 'shared'
foreach entry : test_programs
  foreach suite : entry[1]
    devices = {'host': ['cpu'], 'gpu': ['cuda']}.get(suite, ['cpu', 'cuda'])
    foreach device : devices
      test('@0@ @1@ on @2@'.format(entry[0].name(), suite, device), entry[0],
        args: [suite, device, reference_data],
        env: {'OMP_WAIT_POLICY': 'passive'},
        suite: suite == 'slow' ? [device, 'slow'] : [device],
        timeout: 1800)
    endforeach
  endforeach
endforeach

subdir('install')
subdir('python')
