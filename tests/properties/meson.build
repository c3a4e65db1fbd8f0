test_programs += [[executable('test_properties', 'forged_states.cpp', 'invariance.cpp', 'round_trips.cpp',
  override_options: ['optimization=0'], dependencies: [test_support_dep, run_dep, zlib_dep]),
  ['host', 'device']]]
