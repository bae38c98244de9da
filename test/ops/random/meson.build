test_sources += files(
  'distributions_test.cpp',
  'generator_test.cpp',
)
