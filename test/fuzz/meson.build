# scripts/fuzz.sh compiles this itself, with Clang. The target is here so that lint knows its flags.
static_library(
  'fuzz-targets',
  'targets.cpp',
  include_directories: library_includes,
  dependencies: library_deps,
  build_by_default: false,
)
