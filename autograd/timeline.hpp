// The observer behind a Profiler.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "autograd/inspector.hpp"
#include "reel/autograd/profiler.hpp"

namespace reel::detail {

class Timeline final : public Inspector {
 public:
  using Kind = ProfileRow::Kind;

  /// A point in the run, or the distance between two.
  struct Progress {
    std::int64_t nanoseconds = 0;
    std::uint64_t bytes = 0;
  };
  struct Event {
    std::size_t row;
    std::int64_t start;
    Progress length;
  };
  struct Content {
    /// One with no calls only gives events their name.
    std::vector<ProfileRow> rows;
    std::vector<Event> events;
    std::size_t events_left_out = 0;
  };

  explicit Timeline(ProfilerOptions options) : options_(options) {}

  void on_call(Call& call, Continuation proceed) override;
  void on_derivative(const BackwardStep& step, FunctionRef<void()> proceed) override;

  Progress now() const;
  void add_range(std::string_view name, Progress start);

  /// From any thread.
  void read(FunctionRef<void(const Content&)> reader) const;

 private:
  using Clock = std::chrono::steady_clock;

  /// Runs `work` as a row's call, less the calls of other rows within it.
  void measure(std::string_view name, Kind kind, FunctionRef<void()> work);
  /// Adds an event that ends now. The row gets it too, less `counted_elsewhere`, unless that is null.
  Progress add(std::string_view name, Kind kind, Progress start, const Progress* counted_elsewhere);

  const ProfilerOptions options_;
  const Clock::time_point origin_ = Clock::now();
  std::atomic<std::uint64_t> bytes_ = 0;
  /// Of the innermost open measurement: its kind, and what those within it took.
  Kind open_kind_ = Kind::range;
  Progress within_;

  /// Guards all below.
  mutable std::mutex mutex_;
  Content content_;
  std::array<std::map<std::string, std::size_t, std::less<>>, 3> row_of_;  // by kind, then name
};

}  // namespace reel::detail
