project('own_database', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=release'])

executable('own_database', 'own_database.cpp', dependencies: dependency('hpp-points', version: '>=0.1'))
