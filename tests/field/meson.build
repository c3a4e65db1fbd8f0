field_test_kernels = []
if with_cuda
  field_test_kernels = static_library('hpp_field_test_kernels', nvcc.process('stencil.cu'))
endif
test_programs += [[executable('test_field', 'structure.cpp', 'blocks.cpp',
  link_with: field_test_kernels,
  dependencies: [field_dep, test_support_dep]), ['host', 'device', 'gpu', 'ranks']]]
