sources += files(
  'gather.cpp',
  'kernels.cpp',
  'positions.cpp',
  'sparse.cpp',
)
