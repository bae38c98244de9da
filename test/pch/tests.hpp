// Precompiled for the tests. Each still includes what it uses: lint parses them without this.
#include <algorithm>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "test/support/testing.hpp"
