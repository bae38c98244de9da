test_sources += files(
  'creation_test.cpp',
  'manipulation_test.cpp',
  'rearranging_test.cpp',
)
