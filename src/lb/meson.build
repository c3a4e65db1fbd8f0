lb_libs = [static_library('hpp_lb',
  'checkpoint.cpp', 'fluid.cpp', 'fluid_state.cpp', 'gather.cpp', 'parameters.cpp', 'particles.cpp',
  'permeability.cpp', 'population_store.cpp', 'pore_space.cpp', 'rectangular_collision.cpp',
  'shared_particles.cpp', 'stokes_flow.cpp', 'stream_sweep.cpp',
  override_options: as_one + ['optimization=2'],
  include_directories: private_inc,
  dependencies: field_dep)]
foreach suffix, settings : simd_variants
  lb_libs += static_library('hpp_lb_' + suffix, 'update_simd.cpp', kwargs: settings + {'override_options': []})
endforeach
if with_cuda
  lb_libs += static_library('hpp_lb_cuda',
    nvcc.process('../cuda/lb/loops.cu', '../cuda/lb/update.cu'))
endif
lb_dep = declare_dependency(link_with: lb_libs, dependencies: field_dep)
