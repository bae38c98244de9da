test_sources += files(
  'reduction_test.cpp',
  'scan_test.cpp',
  'sorting_test.cpp',
  'statistics_test.cpp',
)
