test_sources += files(
  'checkpoint_test.cpp',
  'durability_test.cpp',
  'format_test.cpp',
  'manager_test.cpp',
  'restore_test.cpp',
)
