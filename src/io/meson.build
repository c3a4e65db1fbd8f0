presets = []
foreach name : ['alpha_iron', 'aluminium', 'copper', 'ice', 'magnesium']
  text = import('fs').read('../../data/materials/@0@.toml'.format(name))
  presets += '{"' + name + '", R"toml(' + text + ')toml"},'
endforeach
configure_file(input: 'preset_files.hpp.in', output: 'preset_files.hpp', configuration: {'presets': '\n'.join(presets)})

subdir('calibration')
subdir('formats')
subdir('table')
io_libs = [static_library('hpp_io',
  'checkpoint.cpp', 'database_cache.cpp', 'material_section.cpp', 'text_file.cpp', 'toml_section.cpp',
  'folder_record.cpp', 'result_folder.cpp', 'side_table.cpp',
  'phase_sections.cpp', 'solver_section.cpp',
  calibration_io_sources, format_sources, table_sources,
  override_options: ['optimization=2'],
  include_directories: private_inc,
  dependencies: [calibration_dep, grid_dep, json_dep, toml_dep, zlib_dep, format_deps])]
io_dep = declare_dependency(link_with: io_libs, dependencies: [calibration_dep, grid_dep])

# Reading and running whole cases. Apart from io_dep, so that material points need no voxel code.
case_libs = [static_library('hpp_case',
  'aggregate.cpp', 'case.cpp', 'damask_case.cpp', 'load_history.cpp', 'load_section.cpp',
  'result_fields.cpp', 'result_tables.cpp', 'results.cpp', 'run.cpp', 'run_checkpoints.cpp', 'voxel_sections.cpp',
  override_options: ['optimization=2'],
  include_directories: private_inc,
  dependencies: [io_dep, voxel_dep, grid_dep, json_dep, toml_dep])]
case_dep = declare_dependency(link_with: case_libs, dependencies: [io_dep, voxel_dep, grid_dep])
