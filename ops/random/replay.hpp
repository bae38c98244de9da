// Repeating one thread's random draws, from whichever generators they came.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "reel/random.hpp"

namespace reel::detail {

struct LoggedDraw {
  const char* op;
  /// Elements drawn, to tell whether a replay has strayed.
  std::int64_t size;
  random::State start;
};

using DrawLog = std::vector<LoggedDraw>;

/// What the two scopes below share. They nest on their thread, and end in reverse order.
struct DrawScope {
  DrawScope(DrawLog* to_write, const DrawLog* to_read, const char* reader);
  DrawScope(const DrawScope&) = delete;
  DrawScope& operator=(const DrawScope&) = delete;
  ~DrawScope();

  /// One of these is null.
  DrawLog* written;
  const DrawLog* read;
  const char* subject;
  std::size_t next = 0;
  DrawScope* outer;
};

/// Appends this thread's draws to `log`, apart from those of a ReplayDraws opened within it.
class LogDraws {
 public:
  explicit LogDraws(DrawLog& log) : scope_(&log, nullptr, nullptr) {}

 private:
  mutable DrawScope scope_;
};

/// Starts this thread's draws where those of `log` did, in order. No generator moves on, and seeding the
/// global one does nothing. A draw of another kind or size throws GradientError in the name of `subject`.
class ReplayDraws {
 public:
  ReplayDraws(const char* subject, const DrawLog& log) : scope_(nullptr, &log, subject) {}
  ReplayDraws(const char* subject, DrawLog&& log) = delete;

  /// Throws GradientError unless every draw of the log has been repeated.
  void require_finished() const;

 private:
  mutable DrawScope scope_;
};

}  // namespace reel::detail
