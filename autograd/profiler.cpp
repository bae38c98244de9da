#include "reel/autograd/profiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <ostream>
#include <tuple>

#include "autograd/timeline.hpp"
#include "lib/io/file.hpp"
#include "lib/io/json.hpp"
#include "reel/error.hpp"

namespace reel {

using namespace detail;

struct detail::OpenRange {
  std::shared_ptr<Timeline> timeline;
  std::string name;
  Timeline::Progress start;
};

namespace {

const char* kind_name(ProfileRow::Kind kind) {
  return std::array{"forward", "backward", "range"}[static_cast<std::size_t>(kind)];
}

/// Ops within a derivative have the category "forward" too, and lie under its event.
std::string trace_of(const Timeline::Content& content) {
  std::vector<std::string> names;
  names.reserve(content.rows.size());
  for (const ProfileRow& row : content.rows)
    names.push_back(
        lenient_json_string(row.kind == ProfileRow::Kind::backward ? row.name + " backward" : row.name));
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const char* separator = "\n";
  for (const Timeline::Event& event : content.events) {
    fmt::format_to(
        std::back_inserter(text),
        R"({}{{"name":{},"cat":"{}","ph":"X","ts":{:.3f},"dur":{:.3f},"pid":0,"tid":0,"args":{{"bytes":{}}}}})",
        separator, names[event.row], kind_name(content.rows[event.row].kind),
        1e-3 * static_cast<double>(event.start), 1e-3 * static_cast<double>(event.length.nanoseconds),
        event.length.bytes);
    separator = ",\n";
  }
  return text + "\n]}\n";
}

}  // namespace

Profiler::Profiler(ProfilerOptions options) : timeline_(std::make_shared<Timeline>(options)) {
  attach(timeline_);
}

Profiler::~Profiler() { stop(); }

void Profiler::stop() {
  timeline_->finish();
  detach(*timeline_);
}

std::vector<ProfileRow> Profiler::rows() const {
  std::vector<ProfileRow> rows;
  timeline_->read([&](const Timeline::Content& content) { rows = content.rows; });
  std::erase_if(rows, [](const ProfileRow& row) { return row.calls == 0; });
  std::ranges::sort(rows, [](const ProfileRow& a, const ProfileRow& b) {
    return std::tie(a.kind, b.seconds, a.name) < std::tie(b.kind, a.seconds, b.name);
  });
  return rows;
}

std::string Profiler::chrome_trace() const {
  std::string text;
  std::size_t left_out = 0;
  timeline_->read([&](const Timeline::Content& content) {
    text = trace_of(content);
    left_out = content.events_left_out;
  });
  if (left_out != 0)
    warn(fmt::format("Profiler: the trace leaves out the last {} events: raise max_trace_events", left_out));
  return text;
}

void Profiler::write_chrome_trace(const std::filesystem::path& path) const {
  const std::string text = chrome_trace();
  AtomicFile file(path);
  file.write(0, text.data(), text.size());
  file.commit();
}

std::string to_string(const Profiler& profiler) {
  const std::vector<ProfileRow> rows = profiler.rows();
  std::size_t width = 4;
  for (const ProfileRow& row : rows) width = std::max(width, row.name.size());
  std::string text = fmt::format("{:<8}  {:<{}}  {:>9}  {:>11}  {:>11}  {:>14}\n", "kind", "name", width,
                                 "calls", "total ms", "mean us", "bytes");
  for (const ProfileRow& row : rows) {
    text += fmt::format("{:<8}  {:<{}}  {:>9}  {:>11.3f}  {:>11.2f}  {:>14}\n", kind_name(row.kind), row.name,
                        width, row.calls, 1e3 * row.seconds, 1e6 * row.mean_seconds(), row.bytes);
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Profiler& profiler) { return out << to_string(profiler); }

ProfileRange::ProfileRange(std::string_view name) {
  for (const std::shared_ptr<Timeline>& timeline : attached<Timeline>())
    open_.push_back({timeline, std::string(name), timeline->now()});
}

ProfileRange::~ProfileRange() {
  for (const OpenRange& range : open_) range.timeline->add_range(range.name, range.start);
}

}  // namespace reel
