sources += files(
  'matmul.cpp',
)
