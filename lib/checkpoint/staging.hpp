// A restore's first pass, which matches and checks everything, and changes nothing.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/checkpoint/restoration.hpp"
#include "lib/checkpoint/variable_loading.hpp"

namespace reel::detail {

struct Staged {
  VariableLoads variables;
  /// For plain members, by path.
  std::map<std::string, PlainValue> values;
  std::set<std::string> matched_paths;
  /// The paths of the live members that will still have received nothing.
  std::vector<std::string> missing;
};

Staged stage(const Restoration& restoration, const Recipients& recipients);

}  // namespace reel::detail
