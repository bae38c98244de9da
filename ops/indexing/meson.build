sources += files(
  'nonzero.cpp',
  'reading.cpp',
  'selection.cpp',
  'updates.cpp',
  'writing.cpp',
)
