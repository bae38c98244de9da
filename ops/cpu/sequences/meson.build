sources += files(
  'kernels.cpp',
  'scan.cpp',
  'sort.cpp',
)
