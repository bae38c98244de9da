test_sources += files(
  'check_gradients_test.cpp',
  'composition_test.cpp',
  'custom_gradient_test.cpp',
  'derivative_test.cpp',
  'nesting_test.cpp',
  'observers_test.cpp',
  'recompute_test.cpp',
  'sparse_test.cpp',
  'tape_test.cpp',
  'tensor_array_test.cpp',
  'transforms_test.cpp',
)
