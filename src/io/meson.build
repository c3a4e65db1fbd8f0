presets = []
foreach name : ['alpha_iron', 'aluminium', 'copper', 'ice', 'magnesium']
  text = import('fs').read('../../data/materials/@0@.toml'.format(name))
  presets += '{"' + name + '", R"toml(' + text + ')toml"},'
endforeach
configure_file(input: 'presets.hpp.in', output: 'presets.hpp', configuration: {'presets': '\n'.join(presets)})

io_dep = declare_dependency(
  link_with: static_library('hpp_io',
    'ang.cpp', 'case.cpp', 'checkpoint.cpp', 'database_cache.cpp', 'material_section.cpp',
    'orientation_table.cpp', 'results.cpp', 'run.cpp', 'text_file.cpp', 'texture_file.cpp', 'toml_section.cpp',
    'vpsc.cpp',
    override_options: ['optimization=2'],
    include_directories: private_inc,
    dependencies: [taylor_dep, json_dep, toml_dep, zlib_dep]),
  dependencies: taylor_dep)
