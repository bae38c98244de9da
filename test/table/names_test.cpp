// Keeps docs/names.md true to the public headers.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "test/support/testing.hpp"

namespace {

void add_words(std::string text, std::set<std::string>& words) {
  std::ranges::replace_if(text, [](char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.insert(word);
}

std::set<std::string> words_in_headers() {
  std::set<std::string> words;
  for (const auto& file : std::filesystem::recursive_directory_iterator(source_file("include"))) {
    std::ifstream in(file.path());
    for (std::string line; file.is_regular_file() && std::getline(in, line);)
      add_words(line.substr(0, line.find("//")), words);
  }
  return words;
}

/// What stands in backticks in the last column of the tables that give reel's names.
std::set<std::string> words_in_manual() {
  std::ifstream in(source_file("docs/names.md"));
  std::set<std::string> words;
  for (std::string line; std::getline(in, line);) {
    if (!line.starts_with('|')) continue;
    std::istringstream cell(line.substr(line.rfind('|', line.size() - 2)));
    for (std::string text; std::getline(cell, text, '`') && std::getline(cell, text, '`');) {
      if (!text.starts_with("std::")) add_words(text, words);
    }
  }
  return words;
}

}  // namespace

TEST_CASE("the names that the manual gives for NumPy's and PyTorch's exist", "[table]") {
  const std::set<std::string> declared = words_in_headers();
  const std::set<std::string> named = words_in_manual();
  REQUIRE(named.size() > 250);
  for (const std::string& name : named) {
    CAPTURE(name);
    CHECK(declared.contains(name));
  }
}
