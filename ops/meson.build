sources += files(
  'attention.cpp',
  'convolution.cpp',
  'normalization.cpp',
  'fused_update.cpp',
  'operands.cpp',
  'pooling.cpp',
  'sliding.cpp',
  'update.cpp',
)

subdir('arrangement')
subdir('elementwise')
subdir('fft')
subdir('indexing')
subdir('linalg')
subdir('products')
subdir('random')
subdir('statistics')
subdir('cpu')
