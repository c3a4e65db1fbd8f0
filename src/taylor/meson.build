taylor_libs = [static_library('hpp_taylor',
  'audit.cpp', 'crystal_database.cpp', 'database_broadcast.cpp', 'database_build.cpp', 'evaluator.cpp',
  'grain_set.cpp', 'integrator.cpp',
  'integrator_archive.cpp', 'kinematics.cpp', 'loading.cpp', 'archive.cpp', 'conditions.cpp',
  'flow_balance.cpp', 'grain_balance.cpp', 'load.cpp', 'mixed_path.cpp',
  'response_model.cpp', 'table.cpp', 'theta_tables.cpp',
  'factors.cpp',
  'elastic/diffraction.cpp', 'elastic/integrator.cpp', 'elastic/path.cpp', 'elastic/points.cpp',
  include_directories: private_inc,
  dependencies: [spectral_dep, texture_dep, boost_dep, eigen_dep, json_dep, zlib_dep])]
foreach suffix, settings : simd_variants
  taylor_libs += static_library('hpp_taylor_' + suffix, 'host_kernels.cpp', 'elastic/host_kernels.cpp',
    kwargs: settings)
endforeach
if with_cuda
  taylor_libs += static_library('hpp_taylor_cuda',
    nvcc_per_arch.process('../cuda/taylor/database_kernels.cu', '../cuda/taylor/sort.cu'),
    nvcc.process('../cuda/taylor/exact_kernels.cu', '../cuda/taylor/factors.cu',
                 '../cuda/taylor/elastic.cu', '../cuda/taylor/loops.cu'))
endif
taylor_dep = declare_dependency(link_with: taylor_libs, dependencies: [spectral_dep, texture_dep])
