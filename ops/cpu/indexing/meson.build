sources += files(
  'gather.cpp',
  'kernels.cpp',
  'positions.cpp',
)
