test_sources += files(
  'elementwise_test.cpp',
)
