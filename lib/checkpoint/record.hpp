// A manager's record of the checkpoints in its directory. It is a checkpoint itself, and so is atomic and has
// checksums.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reel/checkpoint.hpp"

namespace reel::detail {

struct RecordEntry {
  std::int64_t number = 0;
  /// Seconds since 1970.
  double time = 0;
  /// NaN for none.
  double metric = 0;
  /// Whether it is one of the newest `max_to_keep`.
  bool is_listed = true;
  /// Whether it is never to be deleted.
  bool is_permanent = false;
};

class Record {
 public:
  /// Reads the directory's record, if any. If that is damaged or lost, it warns and takes in the checkpoints
  /// that it finds, as permanent ones.
  explicit Record(std::filesystem::path directory);

  /// Whether a manager might give a file this name.
  static bool is_managed_name(const std::string& name);
  std::filesystem::path path_of(std::int64_t number) const;

  bool contains(std::int64_t number) const;
  /// As the newest, in place of any with the same number.
  void add(RecordEntry entry);
  /// The entries that have a metric, best first.
  std::vector<RecordEntry> ranking() const;
  /// Throws ValueError if the recorded metrics were ranked the other way.
  void set_keep_best(const std::optional<KeepBest>& wanted);

  void write() const { write(entries, ""); }
  /// With one more entry, which is to count only once its file is there and has this checksum.
  void write_pending(const RecordEntry& entry, const std::string& checksum) const;

  /// Oldest first.
  std::vector<RecordEntry> entries;
  std::int64_t save_counter = 0;
  /// The time of the last checkpoint that was kept for its age; none before the first save.
  std::optional<double> last_preserved;
  std::optional<KeepBest> keep_best;
  /// Whether the entries are what was found in the directory.
  bool was_lost = false;

 private:
  void read();
  void take_in_files(bool was_damaged);
  void write(const std::vector<RecordEntry>& rows, std::string pending_checksum) const;

  std::filesystem::path directory_, path_;
};

}  // namespace reel::detail
