sources += files('batch.cpp', 'losses.cpp', 'model.cpp', 'rows.cpp', 'sampling.cpp', 'sdca.cpp', 'solver.cpp')
