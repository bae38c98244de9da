sources += files(
  'gather.cpp',
  'kernels.cpp',
)
