test_sources += files(
  'checks_test.cpp',
  'reduction_test.cpp',
  'scan_test.cpp',
  'sorting_test.cpp',
  'statistics_test.cpp',
)
