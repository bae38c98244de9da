sources += files(
  'kernels.cpp',
  'random.cpp',
)
