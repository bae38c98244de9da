sources += files(
  'gemm.cpp',
  'pieces.cpp',
  'serial.cpp',
  'split.cpp',
  'threaded.cpp',
  'with_vector.cpp',
)
