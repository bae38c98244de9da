// The NaN finder and the profiler.
#include <algorithm>
#include <string>
#include <thread>

#include "reel/autograd/custom_gradient.hpp"
#include "reel/autograd/nan_finder.hpp"
#include "reel/autograd/profiler.hpp"
#include "reel/autograd/recompute.hpp"
#include "test/support/files.hpp"
#include "test/support/testing.hpp"

namespace {

using Kind = ProfileRow::Kind;

Tensor piecewise(const Tensor& x) { return sum(where(x > 0, sqrt(x), 3 * x)); }

/// The report on `action`, or "nothing".
std::string finding(const std::function<void()>& action, NanFinderOptions options = {}) {
  const Warnings silenced;
  const NanFinder finder(options);
  action();
  return finder.first() ? to_string(*finder.first()) : "nothing";
}

ProfileRow row_of(const Profiler& profiler, const std::string& name, Kind kind) {
  for (const ProfileRow& row : profiler.rows()) {
    if (row.name == name && row.kind == kind) return row;
  }
  return {};
}

}  // namespace

TEST_CASE("the NaN finder names the first op to produce one, and warns once", "[nan_finder]") {
  const Warnings warnings;
  const NanFinder finder;
  const Tensor x = tensor({{1.0, 2.0, 0.0}, {0.0, 1.0, 1.0}});
  const Tensor infinite = 1 / x;
  CHECK_FALSE(finder.first().has_value());
  log(-(infinite * tensor({1.0, 1.0, 0.0})));
  const NanReport report = finder.first().value();
  CHECK(report.op == "multiply");
  CHECK_FALSE(report.backward);
  CHECK(report.index == std::vector<std::int64_t>{0, 2});
  CHECK(warnings.messages ==
        std::vector<std::string>{"multiply: produced a NaN at [0, 2] of result 0, which is float32 "
                                 "[2, 3]; input shapes: [2, 3], [3]"});
}

TEST_CASE("the NaN finder names the forward op whose derivative produced one", "[nan_finder]") {
  const Tensor x = tensor({4.0, 0.0});
  CHECK(finding([&] { CHECK(same(grad(piecewise)(x), {0.25, not_a_number})); }) ==
        "sqrt: its derivative produced a NaN at [1] of the gradient for input 0, which is float32 [2]; input "
        "shapes: [2]");
  const auto cured = [](const Tensor& v) { return sum(where(v > 0, sqrt(where(v > 0, v, 1)), 3 * v)); };
  CHECK(finding([&] { CHECK(same(grad(cured)(x), {0.25, 3})); }) == "nothing");
  CHECK(finding([&] { grad(recompute(piecewise))(x); }).starts_with("sqrt: its derivative produced"));
}

TEST_CASE("the NaN finder judges a user's functions by what they return", "[nan_finder]") {
  const Tensor x = zeros({});
  const auto with = [](const Function& slope) {
    return grad(custom_gradient(reel::relu, [slope](auto v, auto /*y*/, auto /*g*/) { return slope(v); }));
  };
  CHECK(finding([&] { with([](const Tensor& v) { return where(v == 0, 1, v / v); })(x); }) == "nothing");
  CHECK(mentions(finding([&] { with([](const Tensor& v) { return v / v; })(x); }),
                 {"custom_gradient: its derivative produced", "input 0"}));
  const Function outside =
      custom_gradient([](const Tensor& /*v*/) { return from_vector<double>({not_a_number}); },
                      [](auto /*v*/, auto /*y*/, auto g) { return g; });
  CHECK(finding([&] { outside(x); }).starts_with("custom_gradient: produced a NaN"));
}

TEST_CASE("the NaN finder tells of infinities if asked, and of a NaN from outside", "[nan_finder]") {
  const Tensor zero = zeros({2}, float16);
  CHECK(finding([&] { log(zero); }) == "nothing");
  CHECK(finding([&] { log(zero); }, {.infinities = true}).starts_with("log: produced an infinity"));
  CHECK(finding([&] { vjp(reel::sqrt, zero).second(zero + 1); }, {.infinities = true})
            .starts_with("sqrt: its derivative produced an infinity"));
  const Tensor earlier = zero / zero;
  CHECK(finding([&] { exp(earlier); }).starts_with("exp: passed on a NaN"));
  CHECK(finding([&] { std::thread([&] { exp(earlier); }).join(); }) == "nothing");
}

TEST_CASE("a NaN finder that throws loses nothing", "[nan_finder]") {
  Tensor x = full({2}, infinity);
  const Variable weight(ones({2}));
  optim::Adam adam({weight});
  Gradients gradients;
  gradients.add(weight, full({2}, infinity));
  {
    const NanFinder finder({.throws = true});
    CHECK_ERROR(ValueError, x *= 0, "multiply: produced a NaN");
    CHECK_ERROR(ValueError, adam.apply(gradients), "adam_update");
    CHECK_ERROR(ValueError, grad(piecewise)(zeros({})), "sqrt: its derivative");
    CHECK_ERROR(ValueError, x - x, "subtract");
    CHECK(finder.first()->op == "multiply");
  }
  CHECK(same(x, {infinity, infinity}));
  CHECK(same(weight, {1, 1}));
  CHECK(same(x - x, {not_a_number, not_a_number}));
}

TEST_CASE("the profiler counts ops, derivatives and ranges apart", "[profiler]") {
  const Variable w(ones({10, 20}));
  Profiler profiler;
  const NanFinder unseen;
  for (int step = 0; step < 3; ++step) {
    const ProfileRange range("step");
    GradientTape tape;
    tape.gradient(sum(tanh(tanh(transpose(w)) * 2)));
  }
  profiler.stop();
  tanh(w);

  CHECK(row_of(profiler, "tanh", Kind::forward).calls == 6);
  CHECK(row_of(profiler, "tanh", Kind::forward).bytes == 6 * 800);
  CHECK(row_of(profiler, "tanh", Kind::backward).calls == 6);
  CHECK(row_of(profiler, "tanh", Kind::backward).bytes == 6 * 800);
  CHECK(row_of(profiler, "multiply", Kind::forward).calls == 3);
  CHECK(row_of(profiler, "transpose", Kind::forward).calls == 3);
  CHECK(row_of(profiler, "transpose", Kind::forward).bytes == 0);
  CHECK(row_of(profiler, "isnan", Kind::forward).calls == 0);
  CHECK(row_of(profiler, "alias", Kind::backward).calls == 0);

  const std::vector<ProfileRow> rows = profiler.rows();
  CHECK(std::ranges::is_sorted(rows, {},
                               [](const ProfileRow& row) { return std::pair(row.kind, -row.seconds); }));
  ProfileRow ops;
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    ops.seconds += rows[i].seconds;
    ops.bytes += rows[i].bytes;
  }
  CHECK(rows.back().name == "step");
  CHECK(rows.back().calls == 3);
  CHECK(rows.back().seconds >= ops.seconds);
  CHECK(rows.back().bytes == ops.bytes);
  CHECK(mentions(to_string(profiler),
                 {"calls", "total ms", "mean us", "bytes", "\nbackward  tanh ", "\nrange     step "}));
}

TEST_CASE("the profiler counts nested derivatives once, and goes on after an error", "[profiler]") {
  const Tensor x = ones({100});
  const Profiler profiler;
  CHECK_ERROR(ShapeError, x + ones({3}), "add");
  vjp(recompute(reel::tanh), x).second(x);
  CHECK(row_of(profiler, "add", Kind::forward).calls == 0);
  CHECK(row_of(profiler, "tanh", Kind::forward).calls == 1);
  CHECK(row_of(profiler, "recompute", Kind::backward).bytes == 400);  // the second call
  CHECK(row_of(profiler, "tanh", Kind::backward).bytes == 400);
}

TEST_CASE("a Chrome trace escapes any label, and says if it is cut short", "[profiler]") {
  const Tensor x = ones({2});
  const Profiler profiler({.max_trace_events = 2});
  {
    const ProfileRange range(std::string("a\"b\\c\n{}\xff\0d", 11));
    exp(x);
  }
  const TemporaryDirectory directory;
  profiler.write_chrome_trace(directory / "trace.json");
  const std::string trace = read_file(directory / "trace.json");
  CHECK(trace.starts_with(R"({"displayTimeUnit":"ns","traceEvents":[)"
                          "\n"
                          R"({"name":"exp","cat":"forward","ph":"X","ts":)"));
  CHECK(mentions(trace, {"}},\n"
                         R"({"name":"a\"b\\c\n{})"
                         "\xef\xbf\xbd"
                         R"(\u0000d","cat":"range")"}));
  CHECK(trace.ends_with("\"args\":{\"bytes\":8}}\n]}\n"));
  CHECK_ERROR(IoError, profiler.write_chrome_trace(directory / "missing" / "trace.json"), "missing");

  exp(x);
  const Warnings warnings;
  CHECK(profiler.chrome_trace() == trace);
  CHECK(mentions(warnings.messages.at(0), {"1 events", "max_trace_events"}));
  CHECK(row_of(profiler, "exp", Kind::forward).calls == 2);
}
