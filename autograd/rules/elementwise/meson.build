sources += files(
  'activations.cpp',
  'arithmetic.cpp',
  'functions.cpp',
)
