test_sources += files('batches_test.cpp', 'edges_test.cpp', 'format_test.cpp', 'optimum_test.cpp', 'sampling_test.cpp')
