test_programs += [
  [executable('test_taylor', 'database.cpp', 'elastic.cpp', 'integrator.cpp', 'mixed.cpp', 'oracle.cpp', 'ranks.cpp',
    'restart.cpp', 'sharp_textures.cpp', 'strain.cpp', 'unsteady.cpp',
    dependencies: [test_support_dep, elastic_point_dep, gridless_dep], override_options: ['optimization=1']),
   ['host', 'device', 'ranks', 'reference']],
  [executable('test_accuracy', 'accuracy.cpp',
    dependencies: [test_support_dep, gridless_dep], override_options: ['optimization=1']),
   ['device']],
]

test('example polycrystal',
  executable('example_polycrystal', '../../examples/polycrystal.cpp', dependencies: gridless_dep),
  suite: 'cpu')
