test_sources += files(
  'convolution_test.cpp',
  'layers_test.cpp',
  'update_test.cpp',
)

subdir('arrangement')
subdir('elementwise')
subdir('fft')
subdir('indexing')
subdir('linalg')
subdir('products')
subdir('random')
subdir('statistics')
