test_sources += files(
  'coverage_test.cpp',
  'derivatives_test.cpp',
  'inputs.cpp',
  'properties_test.cpp',
  'reference.cpp',
  'reference_test.cpp',
  'rows/layers.cpp',
  'table.cpp',
)
