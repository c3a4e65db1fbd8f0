crystal_libs = [static_library('hpp_crystal',
  'elastic_flow.cpp', 'elasticity.cpp', 'hardening.cpp', 'hardening_model.cpp', 'interactions.cpp',
  'lattice.cpp', 'material.cpp', 'material_checks.cpp', 'miller.cpp', 'one_way_systems.cpp',
  'principal_stretching.cpp', 'rigid_flow.cpp',
  include_directories: private_inc,
  override_options: as_one + ['optimization=2'],
  dependencies: [core_dep, eigen_dep])]
crystal_dep = declare_dependency(link_with: crystal_libs, dependencies: core_dep)

# The command does not need this, and builds sooner without it. Its dual numbers take twice as long to compile at the
# next level.
elastic_point_lib = static_library('hpp_crystal_point', 'elastic_point.cpp',
  include_directories: private_inc,
  override_options: ['optimization=1'],
  dependencies: core_dep)
elastic_point_dep = declare_dependency(link_with: elastic_point_lib, dependencies: crystal_dep)
crystal_libs += elastic_point_lib
