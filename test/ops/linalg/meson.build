test_sources += files(
  'factorisation_test.cpp',
  'gradient_test.cpp',
  'norm_test.cpp',
  'provider_test.cpp',
)
