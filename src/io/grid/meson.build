grid_dep = declare_dependency(
  link_with: static_library('hpp_grid', 'vti_reader.cpp', 'vti_writer.cpp', 'vtk_bytes.cpp',
    include_directories: private_inc,
    dependencies: [core_dep, dependency('pugixml'), zlib_dep]),
  dependencies: core_dep)
