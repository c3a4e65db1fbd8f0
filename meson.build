# HDF5's dependency lookup needs C among the languages.
project('hpp', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'])

cpp = meson.get_compiler('cpp')
add_project_arguments('-fno-math-errno', language: 'cpp')

with_cuda = add_languages('cuda', required: get_option('cuda'), native: false)
cuda_dep = []
if with_cuda
  add_project_arguments('-std=c++20', language: 'cuda')
  foreach arch : get_option('gpu_arch')
    add_project_arguments('-gencode=arch=compute_@0@,code=sm_@0@'.format(arch),
                          '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch), language: 'cuda')
  endforeach
  cuda_dep = dependency('cuda', modules: ['cudart', 'cufft'], include_type: 'system')
endif

openmp_dep = dependency('openmp', language: 'cpp')
fmt_dep = dependency('fmt')
hdf5_dep = dependency('hdf5', language: 'c', include_type: 'system')
fftw_dep = [cpp.find_library('fftw3_omp'), cpp.find_library('fftw3f_omp'),
            dependency('fftw3'), dependency('fftw3f')]
boost_dep = dependency('boost', modules: ['serialization'])
eigen_dep = dependency('eigen3', include_type: 'system')
xsimd_dep = dependency('xsimd', include_type: 'system')
json_dep = dependency('nlohmann_json')
toml_dep = dependency('tomlplusplus')
zlib_dep = dependency('zlib')
cli11_dep = dependency('CLI11')

# CPU kernels are compiled once for each entry and chosen at run time. The narrowest comes first, so that
# the linker keeps its copy of any inline function that several of them emit.
simd_variants = [['Scalar', ['-fno-tree-vectorize']], ['Baseline', []]]
if host_machine.cpu_family() == 'x86_64'
  simd_variants += [['Avx2', ['-mavx2', '-mfma']],
                    ['Avx512', ['-mavx512f', '-mavx512cd', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mfma',
                                # GCC 12 warns of its own _mm512_undefined intrinsics.
                                '-Wno-uninitialized', '-Wno-maybe-uninitialized']]]
endif

subdir('include/hpp/core')
public_inc = include_directories('include')
private_inc = include_directories('include', 'src')

subdir('src/core')
subdir('src/spectral')
subdir('src/crystal')
subdir('src/texture')
subdir('src/taylor')
subdir('src/field')
subdir('src/poisson')
subdir('src/lb')
subdir('src/io')
subdir('src/io/grid')

hpp_command = executable('hpp',
  'tools/console.cpp',
  'tools/db.cpp',
  'tools/main.cpp',
  'tools/permeability.cpp',
  'tools/poisson.cpp',
  'tools/run.cpp',
  'tools/texture.cpp',
  dependencies: [
    cli11_dep,
    core_dep,
    grid_dep,
    io_dep,
    json_dep,
    lb_dep,
    poisson_dep,
  ],
  override_options: ['optimization=1'],
  link_language: 'cpp')

# The python3 on the path may be one that does not see the system's packages.
foreach candidate : ['python3', '/usr/bin/python3']
  python = import('python').find_installation(candidate, modules: ['h5py', 'matplotlib', 'numpy'],
                                              required: false)
  if python.found()
    configure_file(input: 'python/hpp-plot.in', output: 'hpp-plot',
                   configuration: {'python': python.full_path(), 'sources': meson.project_source_root() / 'python'})
    break
  endif
endforeach
if not python.found()
  warning('hpp-plot is left out: it needs a Python with NumPy, Matplotlib and h5py')
endif
subdir('examples')

doctest_dep = dependency('doctest', required: get_option('tests'))
if doctest_dep.found()
  subdir('tests')
endif
benchmark_dep = dependency('benchmark', required: get_option('benchmarks'))
if benchmark_dep.found()
  subdir('bench')
endif
