sources += files(
  'layout.cpp',
)
