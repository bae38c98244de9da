test_sources += files(
  'accuracy_test.cpp',
  'edge_gradients_test.cpp',
  'elementwise_test.cpp',
  'exact_results_test.cpp',
  'streaming_test.cpp',
)
