sources += files(
  'random.cpp',
)
