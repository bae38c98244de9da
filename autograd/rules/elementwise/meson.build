sources += files(
  'elementwise.cpp',
)
