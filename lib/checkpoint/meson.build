sources += files(
  'checkpoint.cpp',
  'manager.cpp',
  'object_graph.cpp',
  'reader.cpp',
  'record.cpp',
  'restoration.cpp',
  'snapshot.cpp',
  'staging.cpp',
  'value_reader.cpp',
  'variable_loading.cpp',
)
