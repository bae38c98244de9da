sources += files(
  'complex_transform.cpp',
  'fft.cpp',
  'frequencies.cpp',
  'plan.cpp',
  'plan_cache.cpp',
  'stages.cpp',
  'transform.cpp',
  'transform_lines.cpp',
)
