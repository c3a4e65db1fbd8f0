configure_file(input: 'config.hpp.in', output: 'config.hpp',
               configuration: {'version': meson.project_version(), 'cuda': with_cuda.to_string(),
                               'mpi': mpi_dep.found().to_string()},
               install_dir: get_option('includedir') / 'hpp/core', install_tag: 'devel')
