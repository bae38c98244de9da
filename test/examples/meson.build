if is_variable('fashion_mnist')
  test_sources += files('fashion_mnist_test.cpp', 'sparse_logistic_test.cpp')
  test_args += '-DREEL_FASHION_MNIST_PROGRAM="@0@"'.format(fashion_mnist.full_path())
  test_args += '-DREEL_SPARSE_LOGISTIC_PROGRAM="@0@"'.format(sparse_logistic.full_path())
  # A generated source, so that building the tests builds the examples first.
  test_sources += custom_target(
    output: 'example_built.h',
    command: ['touch', '@OUTPUT@'],
    depends: [fashion_mnist, sparse_logistic],
  )
endif
