sources += files('layers.cpp')

subdir('arrangement')
subdir('elementwise')
subdir('fft')
subdir('indexing')
subdir('linalg')
subdir('products')
subdir('statistics')
