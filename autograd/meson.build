sources += files(
  'custom_gradient.cpp',
  'derivative.cpp',
  'gradients.cpp',
  'recorder.cpp',
  'records.cpp',
  'sweep.cpp',
  'tape.cpp',
  'transforms.cpp',
)

subdir('rules')
