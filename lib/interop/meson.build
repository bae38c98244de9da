sources += files('memory.cpp')
