sources += files(
  'maps.cpp',
)
