taylor_libs = [static_library('hpp_taylor',
  'archive.cpp', 'elastic_integrator.cpp', 'factors.cpp', 'grain_balance.cpp', 'integrator.cpp',
  'integrator_archive.cpp',
  include_directories: private_inc,
  override_options: ['optimization=2'],
  dependencies: [database_dep, loading_dep, boost_dep, eigen_dep, zlib_dep])]
if with_cuda
  taylor_libs += static_library('hpp_taylor_cuda', nvcc.process('../cuda/taylor/factors.cu'))
endif
taylor_dep = declare_dependency(link_with: taylor_libs, dependencies: [database_dep, loading_dep])
