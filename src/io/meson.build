presets = []
foreach name : ['alpha_iron', 'aluminium', 'copper', 'ice', 'magnesium']
  text = import('fs').read('../../data/materials/@0@.toml'.format(name))
  presets += '{"' + name + '", R"toml(' + text + ')toml"},'
endforeach
configure_file(input: 'preset_files.hpp.in', output: 'preset_files.hpp', configuration: {'presets': '\n'.join(presets)})

io_dep = declare_dependency(
  link_with: static_library('hpp_io',
    'ang.cpp', 'checkpoint.cpp', 'database_cache.cpp', 'material_section.cpp', 'orientation_table.cpp',
    'text_file.cpp', 'texture_file.cpp', 'toml_section.cpp', 'vpsc.cpp',
    override_options: ['optimization=2'],
    include_directories: private_inc,
    dependencies: [taylor_dep, toml_dep, zlib_dep]),
  dependencies: taylor_dep)

# Reading and running whole cases. Apart from io_dep, so that material points need no voxel code.
case_dep = declare_dependency(
  link_with: static_library('hpp_case', 'case.cpp', 'results.cpp', 'run.cpp', 'voxel_sections.cpp',
    override_options: ['optimization=2'],
    include_directories: private_inc,
    dependencies: [io_dep, voxel_dep, grid_dep, json_dep, toml_dep]),
  dependencies: [io_dep, voxel_dep, grid_dep])
