sources += files(
  'creation.cpp',
  'diagonals.cpp',
  'grids.cpp',
  'joining.cpp',
  'padding.cpp',
  'repeating.cpp',
  'views.cpp',
)
