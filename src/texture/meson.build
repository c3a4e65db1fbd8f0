texture_libs = [static_library('hpp_texture',
  'grain_chunk.cpp', 'ideal_orientations.cpp', 'pole_figure.cpp', 'sample_components.cpp', 'texture.cpp',
  'volume_fractions.cpp',
  include_directories: private_inc, dependencies: crystal_dep)]
if with_cuda
  texture_libs += static_library('hpp_texture_cuda',
    nvcc.process('../cuda/texture/analysis.cu', '../cuda/texture/loops.cu'))
endif
texture_dep = declare_dependency(link_with: texture_libs, dependencies: crystal_dep)
