#include <cmath>
#include <reel/optim/lbfgs.hpp>
#include <stdexcept>

#include "test/support/files.hpp"
#include "test/support/testing.hpp"

namespace {

using optim::Lbfgs, optim::LbfgsReport, optim::LbfgsStop;

struct Valley {
  explicit Valley(DType dtype = float64) : x(tensor(-1.2, dtype)), y(ones({1, 1}, dtype)) {}
  Tensor operator()() const { return sum(100 * square(y - square(x)) + square(1 - x)); }

  Variable x, y;
};

}  // namespace

TEST_CASE("L-BFGS finds a minimum, and says so", "[optim][lbfgs]") {
  const DType dtype = GENERATE(float64, float32);
  const double offset = GENERATE(0.0, 1.0);
  const Valley valley(dtype);
  const Variable idle(ones({2}, dtype));
  Lbfgs lbfgs({valley.x, idle, valley.y});
  int calls = 0;
  const LbfgsReport report = lbfgs.minimize([&] {
    ++calls;
    return valley() + offset;
  });
  CAPTURE(dtype, offset, report.stop, report.loss, report.iterations);
  CHECK(report.converged);
  CHECK(report.iterations < 60);
  CHECK(report.evaluations == calls);
  CHECK(report.loss == (valley() + offset).item<double>());
  CHECK(std::abs(valley.x.item<double>() - 1) < (dtype == float64 ? 1e-6 : 2e-3));
  CHECK(same(idle, {1, 1}));
  CHECK(lbfgs.minimize([&] { return valley() + offset; }).converged);
}

TEST_CASE("L-BFGS backs away from where the loss is not finite", "[optim][lbfgs]") {
  const Variable x(tensor(0.5, float64));
  const LbfgsReport report = Lbfgs({x}).minimize([&] { return 100 * x - log(x); });
  CHECK(report.converged);
  CHECK(x.item<double>() == Approx(0.01));
}

TEST_CASE("L-BFGS reports why it failed", "[optim][lbfgs]") {
  Variable x(tensor(2.0, float64));
  const auto outcome = [&](const std::function<Tensor()>& loss) {
    const LbfgsReport report = Lbfgs({x}).minimize(loss);
    CHECK_FALSE(report.converged);
    return report.stop;
  };
  CHECK(outcome([&] { return log(-x); }) == LbfgsStop::not_finite);
  const auto with_wrong_gradient = [&] { return 2 * stop_gradient(square(x)) - square(x); };
  CHECK(outcome(with_wrong_gradient) == LbfgsStop::line_search_failed);
  CHECK(x.item<double>() == 2);
  CHECK(outcome([&] { return 3 * x; }) == LbfgsStop::line_search_failed);
}

TEST_CASE("L-BFGS resumes with the same bits, from a checkpoint or after an exception", "[optim][lbfgs]") {
  const TemporaryDirectory directory;
  const Valley unbroken;
  Lbfgs({unbroken.x, unbroken.y}, {.max_iterations = 16, .history = 3}).minimize(unbroken);

  const Valley valley;
  Lbfgs first({valley.x, valley.y}, {.max_iterations = 8, .history = 3});
  first.minimize(valley);
  int calls = 0;
  CHECK_ERROR(std::runtime_error,
              first.minimize([&] { return ++calls < 2 ? valley() : throw std::runtime_error("stop"); }),
              "stop");
  Checkpoint{{"x", valley.x}, {"y", valley.y}, {"lbfgs", first}}.write(directory / "state");

  const Valley resumed;
  Lbfgs second({resumed.x, resumed.y}, {.max_iterations = 8, .history = 3});
  Checkpoint{{"x", resumed.x}, {"y", resumed.y}, {"lbfgs", second}}
      .restore(directory / "state")
      .assert_consumed();
  second.minimize(resumed);
  CHECK(second.steps() == 16);
  CHECK(same(resumed.x, unbroken.x));
  CHECK(same(resumed.y, unbroken.y));

  Lbfgs smaller({resumed.x});
  Checkpoint mismatched{{"lbfgs", smaller}};
  CHECK_ERROR(Error, mismatched.restore(directory / "state"), "history");
  CHECK(smaller.steps() == 0);
}

TEST_CASE("L-BFGS refuses bad input", "[optim][lbfgs]") {
  const Variable x(ones({2}));
  const Variable other(ones({2}, float64));
  CHECK_ERROR(DTypeError, Lbfgs({Variable(ones({2}, float16))}), "Lbfgs", "float16");
  CHECK_ERROR(DTypeError, Lbfgs({x, other}), "Lbfgs", "float32", "float64");
  CHECK_ERROR(ValueError, Lbfgs({x}, {.history = 0}), "Lbfgs", "history");
  CHECK_ERROR(ValueError, Lbfgs({x}).minimize({}), "Lbfgs", "empty");
  CHECK_ERROR(GradientError, Lbfgs({x}).minimize([&] { return sum(other); }), "");
  CHECK(same(x, {1, 1}));
}
