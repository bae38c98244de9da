test_sources += files(
  'reading_test.cpp',
  'updates_test.cpp',
)
