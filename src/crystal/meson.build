crystal_dep = declare_dependency(
  link_with: static_library('hpp_crystal', 'interactions.cpp', 'lattice.cpp', 'material.cpp', 'rigid_flow.cpp',
    dependencies: core_dep),
  dependencies: core_dep)
