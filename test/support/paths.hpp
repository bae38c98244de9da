// Where the checkout and the build lie. One source alone knows, so that ccache can share the others.
#pragma once

#include <filesystem>

namespace reel::testing {

std::filesystem::path source_file(const std::filesystem::path& path);
std::filesystem::path built_file(const std::filesystem::path& path);

}  // namespace reel::testing
