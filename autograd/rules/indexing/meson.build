sources += files(
  'indexing.cpp',
)
