sources += files(
  'arithmetic.cpp',
  'composites.cpp',
  'integer_checks.cpp',
  'maps.cpp',
  'settings.cpp',
)
