#include "reel/checkpoint.hpp"

#include <algorithm>

#include "lib/checkpoint/numbered_name.hpp"
#include "lib/checkpoint/restoration.hpp"
#include "lib/checkpoint/snapshot.hpp"
#include "lib/core/fail.hpp"

namespace reel {

namespace fs = std::filesystem;
using detail::AtomicFile;
using detail::fail;
using detail::Restoration;

namespace {

void require_no_faults(Restoration& restoration, const std::string& faults) {
  if (restoration.name.empty()) fail<ValueError>("restore", "there was no checkpoint to restore from");
  if (faults.empty()) return;
  restoration.should_warn = false;
  fail<ValueError>(restoration.name, "{}", faults);
}

}  // namespace

RestoreStatus::RestoreStatus() : restoration_(std::make_shared<Restoration>()) {}

void RestoreStatus::assert_nontrivial_match() const {
  require_no_faults(*restoration_,
                    restoration_->matched_paths.empty() ? "nothing in it matches an entry" : "");
}

void RestoreStatus::assert_existing_objects_matched() const {
  require_no_faults(*restoration_, restoration_->mismatches(false));
}

void RestoreStatus::assert_consumed() const {
  require_no_faults(*restoration_, restoration_->mismatches(true));
}

void RestoreStatus::expect_partial() const { restoration_->should_warn = false; }

Checkpoint::Checkpoint(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) add(entry);
}

void Checkpoint::add(Entry entry) {
  if (entry.name().empty()) fail<ValueError>("Checkpoint", "an entry's name is empty");
  if (std::ranges::find(entries_, entry.name(), &Entry::name) != entries_.end()) {
    fail<ValueError>("Checkpoint", "two entries are named '{}'", entry.name());
  }
  entries_.push_back(std::move(entry));
  if (!latest_restore_) return;
  try {
    latest_restore_->assign({.entries = entries_, .first_new = entries_.size() - 1});
  } catch (...) {
    entries_.pop_back();
    throw;
  }
}

void Checkpoint::restore_pending() {
  if (!latest_restore_) return;
  latest_restore_->assign({.entries = entries_, .first_new = entries_.size(), .fills_gaps = true});
}

detail::Snapshot Checkpoint::snapshot(const std::string& subject, WriteOptions options) const {
  if (latest_restore_)
    latest_restore_->warn_once();  // the new file may replace the one that has the unused values
  return detail::take_snapshot(subject, entries_, options);
}

void Checkpoint::write_counted(const fs::path& path, std::int64_t counter, WriteOptions options) const {
  detail::Snapshot values = snapshot(path.native(), options);
  detail::make_directories(path.parent_path());
  AtomicFile file(path);
  detail::write_snapshot(file, std::move(values), counter);
  file.commit();
}

void Checkpoint::write(const fs::path& path, WriteOptions options) const {
  AtomicFile::remove_abandoned(path.parent_path(),
                               [&](const std::string& name) { return name == path.filename().native(); });
  write_counted(path, save_counter_, options);
}

fs::path Checkpoint::save(const fs::path& prefix, WriteOptions options) {
  const std::string stem = prefix.filename();
  if (stem.empty() || stem == "." || stem == "..") {
    fail<ValueError>("save", "the prefix '{}' must end in the start of a file's name", prefix.native());
  }
  AtomicFile::remove_abandoned(prefix.parent_path(), [&](const std::string& name) {
    return detail::number_in(name, stem).has_value();
  });
  fs::path path = prefix.parent_path() / detail::numbered_name(stem, save_counter_ + 1);
  write_counted(path, save_counter_ + 1, options);
  ++save_counter_;
  return path;
}

RestoreStatus Checkpoint::restore(const std::optional<fs::path>& path, RestoreOptions options) {
  if (!path) return {};
  const auto restoration = std::make_shared<Restoration>(*path, options);
  const std::int64_t counter = detail::decode_save_counter(restoration->name, restoration->file->header());
  restoration->assign({.entries = entries_});
  save_counter_ = counter;
  latest_restore_ = restoration;
  // Unused values may yet go to an entry that is added later, but a member without a value is known now.
  return RestoreStatus({restoration.get(), [restoration](Restoration* /*unused*/) {
                          if (!restoration->missing.empty()) restoration->warn_once();
                        }});
}

}  // namespace reel
