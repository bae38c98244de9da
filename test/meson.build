catch2_dep = dependency('catch2-with-main', required: false, include_type: 'system')
if not catch2_dep.found()
  catch2_dep = dependency('catch2', include_type: 'system')
endif

# Each folder adds to these.
test_sources = files('support/main.cpp', 'support/testing.cpp')
test_args = ['-DREEL_SOURCE_DIR="@0@"'.format(meson.project_source_root())]

subdir('core')
subdir('ops')
subdir('table')
subdir('autograd')
subdir('interop')
subdir('nn')
subdir('optim')
subdir('optim/sdca')
subdir('io')
subdir('checkpoint')
subdir('train')
subdir('examples')
subdir('fuzz')

tests = executable(
  'reel-tests',
  test_sources,
  include_directories: include_directories('..'),
  dependencies: [reel_dep, catch2_dep, fmt_dep, dependency('threads')],
  cpp_args: test_args,
  # The time goes into the library; optimising the tests would only slow their build.
  override_options: ['optimization=0'],
)
test('reel', tests, timeout: 600)

executable('list-isas', 'support/list_isas.cpp', dependencies: reel_dep)
