numerics_libs = [static_library('hpp_numerics', 'fixed_point.cpp', 'least_squares.cpp',
  include_directories: private_inc,
  override_options: as_one + ['optimization=2'],
  dependencies: [core_dep, eigen_dep])]
numerics_dep = declare_dependency(link_with: numerics_libs, dependencies: core_dep)
