core_libs = [static_library('hpp_core',
  'atomic_file.cpp', 'context.cpp', 'fft.cpp', 'hdf5.cpp', 'memory.cpp', 'rotation.cpp',
  include_directories: private_inc,
  dependencies: [fmt_dep, openmp_dep, hdf5_dep, fftw_dep])]
if with_cuda
  core_libs += static_library('hpp_core_cuda',
    nvcc.process('../cuda/core/runtime.cu', '../cuda/core/fft.cu'))
endif
core_dep = declare_dependency(link_with: core_libs, include_directories: public_inc,
  dependencies: [fmt_dep, openmp_dep, cuda_dep])
