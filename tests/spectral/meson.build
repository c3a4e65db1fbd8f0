test_programs += [[executable('test_spectral', 'database.cpp', 'storage.cpp',
  dependencies: [test_support_dep, spectral_dep, boost_dep], override_options: ['optimization=1'],
  link_language: 'cpp'), ['host', 'device']]]
if with_cuda
  test_programs += [[executable('test_spectral_cuda',
    link_whole: static_library('spectral_cuda_tests', 'database_cuda.cu', include_directories: test_inc,
      override_options: ['optimization=1']),
    dependencies: [test_support_dep, spectral_dep], link_language: 'cpp'), ['gpu']]]
endif

test('example database',
  executable('example_database', '../../examples/database.cpp', dependencies: spectral_dep, link_language: 'cpp'),
  workdir: meson.current_build_dir(), suite: 'cpu')
if with_cuda
  test('example database_kernel',
    executable('example_database_kernel',
      link_whole: static_library('database_kernel', '../../examples/database_kernel.cu',
        include_directories: public_inc),
      dependencies: spectral_dep, link_language: 'cpp'),
    suite: 'cuda')
endif
