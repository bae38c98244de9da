test_sources += files(
  'fft_test.cpp',
)
