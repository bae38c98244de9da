test_sources += files(
  'csv_test.cpp',
  'idx_test.cpp',
  'libsvm_test.cpp',
  'numpy_test.cpp',
  'safetensors_test.cpp',
)

# scripts/fuzz.sh compiles this itself. It is listed here so that the static checks reach it.
static_library(
  'fuzz-targets',
  '../fuzz/targets.cpp',
  include_directories: library_includes,
  dependencies: library_deps,
  build_by_default: false,
)
