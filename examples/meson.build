sheared_channel_example = executable('sheared_channel', 'sheared_channel.cpp', dependencies: lb_dep)

# The tests build these two against an installation. Here they are targets so that the linter knows their flags.
executable('own_database', 'consumer_meson/own_database.cpp', dependencies: spectral_dep, build_by_default: false)
executable('run_case', 'consumer_cmake/run_case.cpp', dependencies: run_dep, build_by_default: false)
executable('ranks', 'ranks.cpp', dependencies: [gridless_dep, job_dep], build_by_default: false)
