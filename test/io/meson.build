test_sources += files(
  'csv_test.cpp',
  'idx_test.cpp',
  'libsvm_test.cpp',
  'numpy_test.cpp',
  'safetensors_test.cpp',
)
