test_sources += files(
  'dlpack_test.cpp',
  'memory_test.cpp',
  'xtensor_test.cpp',
)
