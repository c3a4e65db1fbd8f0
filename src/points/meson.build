points_libs = [static_library('hpp_points',
  'c_interface.cpp', 'material_points.cpp', 'model.cpp', 'umat.cpp',
  override_options: ['optimization=2'],
  include_directories: private_inc,
  dependencies: database_dep)]
foreach suffix, settings : simd_variants
  points_libs += static_library('hpp_points_' + suffix, 'host_kernels.cpp',
    kwargs: settings)
endforeach
if with_cuda
  points_libs += static_library('hpp_points_cuda', nvcc.process('../cuda/points/kernels.cu'))
endif
points_dep = declare_dependency(link_with: points_libs, dependencies: database_dep)
