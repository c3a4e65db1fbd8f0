spectral_libs = [static_library('hpp_spectral', 'analysis.cpp', 'contents.cpp', 'expansion.cpp', 'seal.cpp',
  'series.cpp', 'unrolling.cpp', override_options: as_one,
  include_directories: private_inc, dependencies: [core_dep, zlib_dep])]
if with_cuda
  spectral_libs += static_library('hpp_spectral_cuda', nvcc.process('../cuda/spectral/loops.cu'))
endif
spectral_dep = declare_dependency(link_with: spectral_libs, dependencies: core_dep)
