analysis_libs = [static_library('hpp_analysis', 'analysis.cpp', 'harmonics_file.cpp', 'run_texture.cpp',
  override_options: ['optimization=1'],
  include_directories: private_inc,
  dependencies: [io_dep, json_dep])]
analysis_dep = declare_dependency(link_with: analysis_libs, dependencies: io_dep)
