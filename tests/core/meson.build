test_programs += [[executable('test_core', 'algebra.cpp', 'files.cpp', 'memory_and_fft.cpp', 'ranks.cpp',
  dependencies: test_support_dep), ['host', 'device', 'ranks']]]
