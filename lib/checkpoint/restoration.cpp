#include "lib/checkpoint/restoration.hpp"

#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "lib/checkpoint/graph_walk.hpp"
#include "lib/checkpoint/staging.hpp"
#include "lib/track/names.hpp"
#include "reel/autograd/tape.hpp"

namespace reel::detail {
namespace {

using Kind = GraphNode::Kind;

/// Visits the plain members that may receive a value. They can be assigned only during a walk, as track() may
/// pass copies of them.
class PlainWalk final : public GraphWalk {
 public:
  using Visit = std::function<void(const std::string& path, const PlainMember&)>;

  PlainWalk(const Restoration& restoration, const Recipients& recipients, Visit visit)
      : GraphWalk(restoration, recipients), visit_(std::move(visit)) {
    walk_entries();
  }

 private:
  void on_variable(const std::string& /*path*/, const Variable& /*variable*/) override {}
  void on_slot(const Variable& /*owner*/, const std::string& /*path*/, const Variable& /*state*/) override {}
  void on_value(const std::string& path, const PlainMember& member) override {
    if (may_receive(path)) visit_(path, member);
  }

  Visit visit_;
};

/// Calls after_restore() on the objects that were restored, or that hold something that was.
class Notification final : public GraphWalk {
 public:
  Notification(const Restoration& restoration, const Recipients& recipients, const Staged& staged)
      : GraphWalk(restoration, recipients), staged_(staged) {
    walk_entries();
  }

 private:
  void on_variable(const std::string& /*path*/, const Variable& variable) override {
    if (staged_.variables.contains(variable.id())) ++changes_;
  }
  void on_slot(const Variable& /*owner*/, const std::string& path, const Variable& state) override {
    on_variable(path, state);
  }
  void on_value(const std::string& path, const PlainMember& /*member*/) override {
    if (staged_.values.contains(path)) ++changes_;
  }
  std::optional<std::string> on_object(const std::string& path, std::uint64_t id) override {
    std::optional<std::string> inner = GraphWalk::on_object(path, id);
    if (inner) changes_before_.push_back(changes_);
    if (staged_.matched_paths.contains(path)) ++changes_;
    return inner;
  }
  void on_object_end(Trackable& object) override {
    if (changes_ != changes_before_.back()) object.after_restore();
    changes_before_.pop_back();
  }

  const Staged& staged_;
  std::size_t changes_ = 0;
  std::vector<std::size_t> changes_before_;  // by open object
};

/// Plain members go first: track() may throw at them, and they can be put back.
void commit(const Restoration& restoration, const Recipients& recipients, Staged& staged) {
  std::map<std::string, std::deque<PlainValue>> old_values;
  try {
    const PlainWalk assigning(restoration, recipients,
                              [&](const std::string& path, const PlainMember& member) {
                                const auto found = staged.values.find(path);
                                if (found == staged.values.end()) return;
                                old_values[path].push_back(member.get());
                                member.set(found->second);
                              });
    assign_variables(*restoration.file, staged.variables);
  } catch (...) {
    const PlainWalk undoing(restoration, recipients, [&](const std::string& path, const PlainMember& member) {
      std::deque<PlainValue>& old = old_values[path];
      if (old.empty()) return;
      member.set(old.front());
      old.pop_front();
    });
    throw;
  }
}

}  // namespace

Restoration::Restoration(const std::filesystem::path& path, RestoreOptions restore_options)
    : name(path.native()),
      file(std::make_unique<SafetensorsReader>(path)),
      graph(decode_graph(name, file->header())),
      options(restore_options) {}

Restoration::~Restoration() { warn_once(); }

void Restoration::warn_once() noexcept {
  try {
    const std::string faults = should_warn ? mismatches(true) : "";
    if (faults.empty()) return;
    should_warn = false;
    warn(name + ": restored in part: " + faults + ". If that is meant, call expect_partial()");
  } catch (...) {  // NOLINT(bugprone-empty-catch): a warning handler may throw, but a destructor must not
  }
}

void Restoration::assign(const Recipients& recipients) {
  const PauseTapes pause;
  Staged staged = stage(*this, recipients);
  commit(*this, recipients, staged);

  missing = std::move(staged.missing);
  for (const auto& entry : staged.variables) restored_variables.insert(entry.first);
  matched_paths.insert(staged.matched_paths.begin(), staged.matched_paths.end());
  if (!std::exchange(verified, true)) should_warn = true;
  const Notification notifying(*this, recipients, staged);
  if (!has_values_left()) file->close();
}

std::vector<std::string> Restoration::unused() const {
  std::vector<std::string> paths;
  for (const auto& [path, node] : graph) {
    if (node.kind != Kind::object && node.kind != Kind::alias && !matched_paths.contains(path))
      paths.push_back(path);
  }
  return paths;
}

std::string Restoration::mismatches(bool with_unused) const {
  std::string faults = missing.empty() ? "" : "it has no value for " + list_names(missing);
  if (const std::vector<std::string> paths = unused(); with_unused && !paths.empty()) {
    faults += (faults.empty() ? "nothing received its " : "; nothing received its ") + list_names(paths);
  }
  return faults;
}

}  // namespace reel::detail
