presets = []
foreach name : ['alpha_iron', 'aluminium', 'aluminium_5182', 'az31', 'copper', 'dp_ferrite', 'dp_martensite', 'ice',
                'magnesium', 'olivine', 'titanium', 'zirconium']
  text = import('fs').read('../../data/materials/@0@.toml'.format(name))
  presets += '{"' + name + '", R"toml(' + text + ')toml"},'
endforeach
configure_file(input: 'preset_files.hpp.in', output: 'preset_files.hpp', configuration: {'presets': '\n'.join(presets)})

format_deps = [dependency('libdeflate', version: '>=1.7'), dependency('yaml-cpp'), dependency('libtiff-4', version: '>=4.5')]
io_libs = [static_library('hpp_io',
  'folder_record.cpp', 'load_history.cpp', 'material_families.cpp', 'material_section.cpp',
  'side_table.cpp', 'text_file.cpp',
  'toml_section.cpp', 'formats/ang.cpp', 'formats/conventions.cpp', 'formats/ctf.cpp', 'formats/damask_constants.cpp',
  'formats/damask_keys.cpp', 'formats/damask_loads.cpp', 'formats/damask_materials.cpp', 'formats/damask_plasticity.cpp',
  'formats/damask_thermal.cpp', 'formats/dream3d.cpp', 'formats/edax.cpp', 'formats/fortran_lists.cpp',
  'formats/grain_map.cpp', 'formats/odf_table.cpp', 'formats/orientation_columns.cpp',
  'formats/orientation_table.cpp', 'formats/phases.cpp', 'formats/raster.cpp', 'formats/readers.cpp',
  'formats/report.cpp', 'formats/sample_axes.cpp', 'formats/stated_lattice.cpp', 'formats/texture_file.cpp',
  'formats/texture_keys.cpp', 'formats/vpsc.cpp', 'formats/vpsc_crystal.cpp', 'formats/vpsc_laws.cpp',
  'formats/scanned_map.cpp', 'formats/vendor_hdf5.cpp', 'formats/yaml_limits.cpp', 'formats/yaml_node.cpp',
  'grid/grid_file.cpp', 'grid/tesr.cpp', 'grid/tiff_stack.cpp',
  'grid/vti_reader.cpp', 'grid/vti_writer.cpp', 'grid/vtk_array_writer.cpp', 'grid/vtk_bytes.cpp',
  'table/cells.cpp', 'table/number_table.cpp',
  'table/table.cpp', 'table/table_header.cpp',
  override_options: as_one + ['optimization=2'],
  include_directories: private_inc,
  dependencies: [texture_dep, loading_dep, format_deps, json_dep, pugixml_dep, toml_dep, zlib_dep])]
io_dep = declare_dependency(link_with: io_libs, dependencies: [texture_dep, loading_dep])
