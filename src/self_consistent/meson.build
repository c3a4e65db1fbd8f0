self_consistent_libs = [static_library('hpp_self_consistent',
  'aggregate.cpp', 'elastic_average.cpp', 'embedded_phase.cpp', 'inclusion.cpp', 'integrator.cpp', 'medium.cpp',
  'options.cpp',
  include_directories: private_inc,
  override_options: as_one + ['optimization=2'],
  dependencies: [grains_dep, loading_dep, eigen_dep])]
foreach suffix, settings : simd_variants
  self_consistent_libs += static_library('hpp_self_consistent_' + suffix, 'host_kernels.cpp', kwargs: settings)
endforeach
if with_cuda
  self_consistent_libs += static_library('hpp_self_consistent_cuda', nvcc.process('../cuda/self_consistent/kernels.cu'))
endif
self_consistent_dep = declare_dependency(link_with: self_consistent_libs, dependencies: [grains_dep, loading_dep])
