#include "test/support/paths.hpp"

namespace reel::testing {

std::filesystem::path source_file(const std::filesystem::path& path) { return REEL_SOURCE_DIR / path; }
std::filesystem::path built_file(const std::filesystem::path& path) { return REEL_BUILD_DIR / path; }

}  // namespace reel::testing
