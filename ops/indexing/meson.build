sources += files(
  'nonzero.cpp',
  'reading.cpp',
  'scattering.cpp',
  'selection.cpp',
  'updates.cpp',
  'writing.cpp',
)
