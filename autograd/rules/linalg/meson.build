sources += files(
  'determinants.cpp',
  'elimination.cpp',
  'linalg.cpp',
  'orthogonal.cpp',
)
