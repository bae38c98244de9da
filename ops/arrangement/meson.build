sources += files(
  'creation.cpp',
  'joining.cpp',
  'views.cpp',
)
