sources += files(
  'generator.cpp',
  'random.cpp',
)
