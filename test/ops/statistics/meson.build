test_sources += files(
  'reduction_test.cpp',
)
