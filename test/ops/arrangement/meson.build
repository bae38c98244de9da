test_sources += files(
  'manipulation_test.cpp',
)
