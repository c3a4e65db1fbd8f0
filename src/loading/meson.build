loading_libs = [static_library('hpp_loading',
  'conditions.cpp', 'driver.cpp', 'flow_balance.cpp', 'history.cpp', 'integrator.cpp', 'kinematics.cpp', 'load.cpp',
  'self_heating.cpp', 'substeps.cpp',
  include_directories: private_inc,
  override_options: as_one + ['optimization=2'],
  dependencies: [numerics_dep, eigen_dep])]
loading_dep = declare_dependency(link_with: loading_libs, dependencies: numerics_dep)
