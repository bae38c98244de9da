#include "reel/trackable.hpp"

#include <atomic>
#include <utility>

#include "lib/core/fail.hpp"

namespace reel {
namespace {

std::uint64_t new_trackable_id() {
  static std::atomic<std::uint64_t> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

Trackable::Trackable() noexcept : trackable_id_(new_trackable_id()) {}
Trackable::~Trackable() = default;

Tracker::~Tracker() = default;

Tracker::Descent::Descent(Tracker& walker, std::string inner_path, std::uint64_t inner_owner)
    : tracker(walker),
      path(std::move(inner_path)),
      outer(walker.innermost_),
      outer_owner(walker.owner_),
      depth(outer == nullptr ? 1 : outer->depth + 1) {
  if (depth > max_depth) {
    detail::fail<ValueError>("track", "objects are nested more than {} deep, at '{}...'", max_depth,
                             path.substr(0, 60));
  }
  tracker.innermost_ = this;
  tracker.owner_ = inner_owner;
}

Tracker::Descent::~Descent() {
  tracker.innermost_ = outer;
  tracker.owner_ = outer_owner;
}

void Tracker::resizable(std::string_view name, Tensor& member) {
  on_value(path_to(name), detail::PlainMember(&member, true));
}

void Tracker::slot(const Variable& owner, std::string_view name, const Variable& state) {
  on_slot(owner, path_to(name), state);
}

bool Tracker::is_inside(std::uint64_t id) const {
  for (const Descent* level = innermost_; level != nullptr; level = level->outer) {
    if (level->outer_owner == id) return true;
  }
  return owner_ == id;
}

std::string_view Tracker::take_name(std::string_view& names) {
  // A member such as `std::get<0>(pick(a, b))` has commas of its own.
  std::size_t end = 0;
  for (int open = 0; end < names.size() && (open > 0 || names[end] != ','); ++end) {
    if (names[end] == '(') ++open;
    if (names[end] == ')') --open;
  }
  std::string_view name = names.substr(0, end);
  names.remove_prefix(end < names.size() ? end + 1 : end);

  while (name.starts_with(' ')) name.remove_prefix(1);
  while (name.ends_with(' ')) name.remove_suffix(1);
  constexpr std::string_view self = "this->";
  if (name.starts_with(self)) name.remove_prefix(self.size());
  return name;
}

std::string Tracker::path_to(std::string_view name) const {
  if (innermost_ == nullptr || innermost_->path.empty()) return std::string(name);
  return (innermost_->path + '.').append(name);
}

void Tracker::track_object(std::string_view name, Trackable& object) {
  std::optional<std::string> path = on_object(path_to(name), object.trackable_id_);
  if (!path) return;
  const Descent descent(*this, std::move(*path), object.trackable_id_);
  object.track(*this);
  on_object_end(object);
}

}  // namespace reel
