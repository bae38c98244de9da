sources += files(
  'products.cpp',
)
