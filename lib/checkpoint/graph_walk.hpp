// The base of a restore's passes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "lib/checkpoint/restoration.hpp"
#include "lib/core/fail.hpp"

namespace reel::detail {

/// Walks live objects beside the stored graph. A member's path continues the one at which its object was
/// stored, so a shared object is found by any of its names.
class GraphWalk : public Tracker {
 protected:
  GraphWalk(const Restoration& restoration, const Recipients& recipients)
      : restoration_(restoration), recipients_(recipients) {}

  void walk_entries() {
    for (std::size_t i = 0; i < recipients_.entries.size(); ++i) {
      in_new_entry_ = i >= recipients_.first_new && restoration_.has_values_left();
      recipients_.entries[i].track(*this);
    }
  }

  bool in_new_entry() const { return in_new_entry_; }
  bool fills_gap(const std::string& path) const {
    return recipients_.fills_gaps && !restoration_.matched_paths.contains(path);
  }
  /// Whether the member that is being visited may receive the value at `path`.
  bool may_receive(const std::string& path) const { return in_new_entry_ || fills_gap(path); }

  std::optional<std::string> on_object(const std::string& path, std::uint64_t id) override {
    const PathAndNode* stored = resolve(restoration_.graph, path);
    if (!meet(objects_, id, stored)) return std::nullopt;
    return stored != nullptr ? stored->first : path;
  }

  using Pairing = std::unordered_map<std::uint64_t, const PathAndNode*>;

  /// Pairs a live object or variable with its node. Returns whether this meeting is news: it is the first, or
  /// the first under a name that the file has.
  bool meet(Pairing& pairing, std::uint64_t id, const PathAndNode* stored) const {
    const auto [known, is_new] = pairing.try_emplace(id, stored);
    if (is_new) return true;
    if (stored == nullptr || stored == known->second) return false;
    if (known->second != nullptr) {
      fail<ValueError>(restoration_.name, "'{}' and '{}' are one and the same here, but were saved apart",
                       known->second->first, stored->first);
    }
    known->second = stored;
    return true;
  }

  const Restoration& restoration_;

 private:
  Recipients recipients_;
  bool in_new_entry_ = true;
  Pairing objects_;
};

}  // namespace reel::detail
