texture_libs = [static_library('hpp_texture', 'pole_figure.cpp', 'texture.cpp',
  include_directories: private_inc, dependencies: crystal_dep)]
if with_cuda
  texture_libs += static_library('hpp_texture_cuda', nvcc.process('../cuda/texture/loops.cu'))
endif
texture_dep = declare_dependency(link_with: texture_libs, dependencies: crystal_dep)
