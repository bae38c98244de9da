sources += files(
  'linalg.cpp',
)
