sources += files(
  'arguments.cpp',
  'elimination.cpp',
  'elimination_kernels.cpp',
  'lapack.cpp',
  'least_squares.cpp',
  'matrices.cpp',
  'matrix_functions.cpp',
  'matrix_norms.cpp',
  'orthogonal.cpp',
  'orthogonal_kernels.cpp',
  'provider.cpp',
  'vectors.cpp',
)
