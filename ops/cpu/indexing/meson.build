sources += files(
  'frequent.cpp',
  'gather.cpp',
  'kernels.cpp',
  'positions.cpp',
  'sparse.cpp',
)
