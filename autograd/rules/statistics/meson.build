sources += files(
  'reduction.cpp',
  'sequences.cpp',
)
