sources += files(
  'reduction.cpp',
  'softmax.cpp',
)
