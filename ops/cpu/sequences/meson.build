sources += files(
  'kernels.cpp',
)
