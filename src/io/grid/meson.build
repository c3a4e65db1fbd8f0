grid_libs = [static_library('hpp_grid', 'vti_reader.cpp', 'vti_writer.cpp', 'vtk_bytes.cpp',
  include_directories: private_inc,
  dependencies: [core_dep, pugixml_dep, zlib_dep])]
grid_dep = declare_dependency(link_with: grid_libs, dependencies: core_dep)
