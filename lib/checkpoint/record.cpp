#include "lib/checkpoint/record.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "lib/checkpoint/numbered_name.hpp"
#include "lib/core/fail.hpp"
#include "lib/io/safetensors_file.hpp"

namespace reel::detail {

namespace fs = std::filesystem;

namespace {

constexpr const char* record_name = "checkpoints.record";
constexpr const char* stem = "checkpoint";

/// The record as it is stored.
struct Columns {
  Checkpoint checkpoint() {
    return {{"numbers", numbers},           {"times", times},
            {"metrics", metrics},           {"listed", listed},
            {"permanent", permanent},       {"last_preserved", last_preserved},
            {"keep_best", keep_best},       {"higher_is_better", higher_is_better},
            {"save_counter", save_counter}, {"pending_checksum", pending_checksum}};
  }

  bool is_sound() const {
    const std::size_t count = numbers.size();
    const auto is_number = [](std::int64_t number) { return number >= 0 && number < number_limit; };
    return times.size() == count && metrics.size() == count && listed.size() == count &&
           permanent.size() == count && (count > 0 || pending_checksum.empty()) && is_number(save_counter) &&
           std::ranges::all_of(numbers, is_number);
  }

  std::vector<std::int64_t> numbers;
  std::vector<double> times, metrics;
  std::vector<bool> listed, permanent;
  std::optional<double> last_preserved;
  int keep_best = 0;
  bool higher_is_better = false;
  std::int64_t save_counter = 0;
  std::string pending_checksum;
};

/// Empty unless the file is there, with a sound header and all its length.
std::string checksum_of_file(const fs::path& path) {
  try {
    return file_exists(path) && fs::is_regular_file(path) ? SafetensorsReader(path).header().checksum : "";
  } catch (const DamagedFileError&) {
    return "";
  }
}

bool starts_as_checkpoint(const fs::path& path) {
  return fs::is_regular_file(path) && starts_with_checksum(InputFile(path));
}

}  // namespace

Record::Record(fs::path directory) : directory_(std::move(directory)), path_(directory_ / record_name) {
  if (!file_exists(path_)) {
    if (file_exists(directory_)) take_in_files(false);
    if (!entries.empty())
      warn(path_.native() + ": it is missing; using, and keeping, the checkpoints beside it");
    return;
  }
  try {
    read();
  } catch (const DamagedFileError& error) {
    warn(std::string(error.what()) + "; using, and keeping, the checkpoints beside it");
    take_in_files(true);
  }
}

void Record::read() {
  Columns columns;
  const RestoreStatus status = columns.checkpoint().restore(path_);
  status.expect_partial();  // a later version may record more
  status.assert_existing_objects_matched();
  if (!columns.is_sound()) fail<DamagedFileError>(path_.native(), "it is malformed");

  for (std::size_t i = 0; i < columns.numbers.size(); ++i) {
    entries.push_back(
        {columns.numbers[i], columns.times[i], columns.metrics[i], columns.listed[i], columns.permanent[i]});
  }
  save_counter = columns.save_counter;
  last_preserved = columns.last_preserved;
  if (columns.keep_best > 0) {
    keep_best =
        columns.higher_is_better ? KeepBest::highest(columns.keep_best) : KeepBest::lowest(columns.keep_best);
  }
  if (columns.pending_checksum.empty()) return;
  const RecordEntry pending = entries.back();
  entries.pop_back();
  if (checksum_of_file(path_of(pending.number)) == columns.pending_checksum) add(pending);
}

/// Starting afresh beside a run's files would lose it. Where a record was, a file that is no checkpoint is
/// likelier to be a damaged one than a stranger's.
void Record::take_in_files(bool was_damaged) {
  for (const std::string& name : list_directory(directory_)) {
    const std::optional<std::int64_t> number = number_in(name, stem);
    if (!number) continue;
    if (!was_damaged && !starts_as_checkpoint(path_of(*number))) {
      warn(path_of(*number).native() + ": it is damaged or not a reel checkpoint; leaving it alone");
      continue;
    }
    entries.push_back(
        {.number = *number, .metric = std::numeric_limits<double>::quiet_NaN(), .is_permanent = true});
  }
  std::ranges::sort(entries, {}, &RecordEntry::number);
  if (!entries.empty()) save_counter = entries.back().number;
  was_lost = was_damaged || !entries.empty();
}

bool Record::is_managed_name(const std::string& name) { return name == record_name || number_in(name, stem); }

fs::path Record::path_of(std::int64_t number) const { return directory_ / numbered_name(stem, number); }

bool Record::contains(std::int64_t number) const {
  return std::ranges::find(entries, number, &RecordEntry::number) != entries.end();
}

void Record::add(RecordEntry entry) {
  if (const auto old = std::ranges::find(entries, entry.number, &RecordEntry::number); old != entries.end()) {
    entry.is_permanent = old->is_permanent;
    entries.erase(old);
  }
  entries.push_back(entry);
}

std::vector<RecordEntry> Record::ranking() const {
  if (!keep_best) return {};
  const double sign = keep_best->higher_is_better ? -1 : 1;
  std::multimap<double, RecordEntry> by_metric;  // which keeps equals in their order
  for (const RecordEntry& entry : entries) {
    if (!std::isnan(entry.metric)) by_metric.emplace(sign * entry.metric, entry);
  }
  std::vector<RecordEntry> ranked;
  ranked.reserve(by_metric.size());
  for (const auto& [metric, entry] : by_metric) ranked.push_back(entry);
  return ranked;
}

void Record::set_keep_best(const std::optional<KeepBest>& wanted) {
  if (!wanted) return;
  if (keep_best && !ranking().empty() && keep_best->higher_is_better != wanted->higher_is_better) {
    fail<ValueError>(
        directory_.native(), "it keeps the checkpoints with the {} metrics, but keep_best asks for the {}",
        keep_best->higher_is_better ? "highest" : "lowest", wanted->higher_is_better ? "highest" : "lowest");
  }
  keep_best = wanted;
}

void Record::write_pending(const RecordEntry& entry, const std::string& checksum) const {
  std::vector<RecordEntry> rows = entries;
  rows.push_back(entry);
  write(rows, checksum);
}

void Record::write(const std::vector<RecordEntry>& rows, std::string pending_checksum) const {
  Columns columns;
  for (const RecordEntry& row : rows) {
    columns.numbers.push_back(row.number);
    columns.times.push_back(row.time);
    columns.metrics.push_back(row.metric);
    columns.listed.push_back(row.is_listed);
    columns.permanent.push_back(row.is_permanent);
  }
  columns.last_preserved = last_preserved;
  columns.keep_best = keep_best ? keep_best->count : 0;
  columns.higher_is_better = keep_best && keep_best->higher_is_better;
  columns.save_counter = save_counter;
  columns.pending_checksum = std::move(pending_checksum);
  columns.checkpoint().write(path_);
}

}  // namespace reel::detail
