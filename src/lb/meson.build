lb_libs = [static_library('hpp_lb',
  'checkpoint.cpp', 'fluid.cpp', 'fluid_state.cpp', 'gather.cpp', 'parameters.cpp', 'particles.cpp',
  'permeability.cpp', 'pore_space.cpp', 'shared_particles.cpp', 'stream_sweep.cpp',
  include_directories: private_inc,
  dependencies: [field_dep, boost_dep, zlib_dep])]
foreach variant : simd_variants
  lb_libs += static_library('hpp_lb_' + variant[0].to_lower(), 'update_simd.cpp',
    # GCC 12 warns about its own AVX-512 square root.
    cpp_args: ['-DHPP_SIMD_VARIANT=' + variant[0], variant[1],
               cpp.get_supported_arguments('-Wno-maybe-uninitialized')],
    include_directories: private_inc,
    dependencies: [xsimd_dep, openmp_dep])
endforeach
if with_cuda
  lb_libs += static_library('hpp_lb_cuda',
    nvcc.process('../cuda/lb/loops.cu', '../cuda/lb/update.cu'))
endif
lb_dep = declare_dependency(link_with: lb_libs, dependencies: field_dep)
