test_programs += [[executable('test_spectral', 'database.cpp', 'storage.cpp',
  dependencies: [test_support_dep, spectral_dep, boost_dep], override_options: ['optimization=1'],
  link_language: 'cpp'), ['host', 'device']]]
if with_cuda
  test_programs += [[executable('test_spectral_cuda',
    link_whole: static_library('spectral_cuda_tests', 'database_cuda.cu', include_directories: test_inc,
      override_options: ['optimization=1']),
    dependencies: [test_support_dep, spectral_dep], link_language: 'cpp'), ['gpu']]]
endif
