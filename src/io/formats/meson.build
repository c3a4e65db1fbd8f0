format_sources = files(
  'ang.cpp', 'conventions.cpp', 'ctf.cpp', 'damask_constants.cpp', 'damask_keys.cpp', 'damask_loads.cpp',
  'damask_materials.cpp', 'dream3d.cpp', 'foreign_database.cpp',
  'grain_map.cpp', 'odf_table.cpp', 'orientation_table.cpp', 'phases.cpp', 'raster.cpp', 'readers.cpp',
  'report.cpp', 'sample_axes.cpp', 'stated_lattice.cpp', 'texture_file.cpp', 'texture_keys.cpp', 'vpsc.cpp', 'yaml_limits.cpp',
  'yaml_node.cpp', 'orientation_columns.cpp')
format_deps = [dependency('yaml-cpp')]
