sources += files(
  'draw.cpp',
  'generator.cpp',
  'global.cpp',
  'random.cpp',
)
