test_sources += files(
  'matmul_test.cpp',
)
