test_programs += [[executable('test_spectral', 'bounded.cpp', 'database.cpp', 'storage.cpp',
  dependencies: [test_support_dep, spectral_dep, boost_dep], override_options: ['optimization=1']), ['host', 'device']]]
if with_cuda
  test_programs += [[executable('test_spectral_cuda', nvcc_per_arch.process('database_cuda.cu'),
    dependencies: [test_support_dep, spectral_dep]), ['gpu']]]
endif

test('example database',
  executable('example_database', '../../examples/database.cpp', dependencies: spectral_dep),
  workdir: meson.current_build_dir(), suite: 'cpu')
if with_cuda
  test('example database_kernel',
    executable('example_database_kernel', nvcc.process('../../examples/database_kernel.cu'),
      dependencies: spectral_dep),
    suite: 'cuda')
endif
