executable('bench_taylor', 'taylor.cpp', dependencies: [benchmark_dep, io_dep], link_language: 'cpp')
if with_cuda
  executable('bench_spectral',
    link_whole: static_library('spectral_benchmarks', 'spectral_cuda.cu', include_directories: public_inc),
    dependencies: [benchmark_dep, cpp.find_library('benchmark_main'), io_dep], link_language: 'cpp')
endif
executable('bench_poisson', 'poisson.cpp', dependencies: [benchmark_dep, poisson_dep], link_language: 'cpp')
executable('bench_fluid', 'fluid.cpp', dependencies: [benchmark_dep, lb_dep], link_language: 'cpp')
