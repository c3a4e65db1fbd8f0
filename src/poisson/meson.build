poisson_libs = [static_library('hpp_poisson',
  'grid.cpp', 'grid_fft.cpp', 'line_tables.cpp', 'modes.cpp', 'operators.cpp', 'slabs.cpp', 'solver.cpp', 'spectral_stage.cpp',
  'stokes.cpp', 'transforms.cpp', 'transport.cpp', 'values.cpp',
  cpp_args: '-fno-trapping-math',  # Lets loops that divide and select be vectorised.
  override_options: as_one,
  include_directories: private_inc,
  dependencies: field_dep)]
if with_cuda
  poisson_libs += static_library('hpp_poisson_cuda', nvcc.process(
    '../cuda/poisson/fused_lines.cu', '../cuda/poisson/kernels.cu', '../cuda/poisson/stokes.cu'))
endif
poisson_dep = declare_dependency(link_with: poisson_libs, dependencies: [field_dep, dependency('threads')])
