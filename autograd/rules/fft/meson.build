sources += files(
  'fft.cpp',
)
