sources += files(
  'reduction.cpp',
)
