sources += files(
  'creation.cpp',
  'diagonals.cpp',
  'dtype_info.cpp',
  'grids.cpp',
  'joining.cpp',
  'padding.cpp',
  'repeating.cpp',
  'views.cpp',
)
