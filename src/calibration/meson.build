calibration_libs = [static_library('hpp_calibration',
  'curve_shape.cpp', 'curve_units.cpp', 'fixed_aggregate.cpp', 'flow_curve.cpp', 'hardening_fit.cpp', 'noise.cpp',
  'strain_groups.cpp', 'stress_probes.cpp', 'test_model.cpp', 'yield_function.cpp', 'yield_surface.cpp',
  override_options: as_one + ['optimization=2'],
  include_directories: private_inc,
  dependencies: [self_consistent_dep, eigen_dep])]
foreach suffix, settings : simd_variants
  calibration_libs += static_library('hpp_calibration_' + suffix, 'host_kernels.cpp', kwargs: settings)
endforeach
if with_cuda
  calibration_libs += static_library('hpp_calibration_cuda', nvcc.process('../cuda/calibration/kernels.cu'))
endif
calibration_dep = declare_dependency(link_with: calibration_libs, dependencies: self_consistent_dep)
