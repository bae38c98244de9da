// A whole sparse FTRL step (take, gradient, apply) on a large table, against the same step on a small one.
// Each step has fresh rows, drawn uniformly, so the large table's are never in the cache.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <reel/optim/ftrl.hpp>
#include <reel/reel.hpp>
#include <stdexcept>
#include <string_view>
#include <vector>

using namespace reel;

namespace {

constexpr std::int64_t batch = 256, features = 16;
constexpr double rate = 0.5;

/// Pulls the sum of each example's rows towards 1.
class Model {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat
  Model(std::int64_t rows, std::int64_t width)
      : table_(zeros({rows, width})), ftrl_({table_}, {.learning_rate = rate}), any_row_(0, rows - 1) {}

  /// From zeros, a row that is listed k times has the gradient -k, and FTRL takes Adagrad's step.
  void check_first_step() {
    std::vector<std::int64_t> ids = draw();
    step(from_vector(ids, {batch, features}));
    std::ranges::sort(ids);
    std::int64_t distinct = 0;
    for (auto run = ids.begin(); run != ids.end(); ++distinct) {
      const auto end = std::upper_bound(run, ids.end(), *run);
      const auto k = static_cast<double>(end - run);
      if (std::abs(table_(*run, -1).item<double>() - rate * k / std::sqrt(0.1 + k * k)) > 1e-5)
        throw std::runtime_error("a listed row is wrong");
      run = end;
    }
    if (count_nonzero(table_(ellipsis, 0)).item<std::int64_t>() != distinct)
      throw std::runtime_error("an unlisted row changed");
  }

  void time_steps(int count) {
    for (int i = 0; i < count; ++i) {
      const Tensor ids = from_vector(draw(), {batch, features});
      const auto start = std::chrono::steady_clock::now();
      step(ids);
      microseconds_.push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    }
  }

  double median() {
    std::ranges::sort(microseconds_);
    return microseconds_[microseconds_.size() / 2];
  }

 private:
  std::vector<std::int64_t> draw() {
    std::vector<std::int64_t> ids(batch * features);
    for (std::int64_t& id : ids) id = any_row_(engine_);
    return ids;
  }

  void step(const Tensor& ids) {
    ftrl_.minimize([&] { return sum(square(sum(take(table_, ids), 1) - 1)) / 2; });
  }

  Variable table_;
  optim::Ftrl ftrl_;
  std::mt19937_64 engine_;
  std::uniform_int_distribution<std::int64_t> any_row_;
  std::vector<double> microseconds_;
};

void run(std::int64_t large_rows, int rounds) {
  constexpr std::int64_t small_rows = 100'000;
  fmt::print(
      "| Sparse FTRL step, {} ids, {} threads | {} rows | {} rows | ratio | target "
      "|\n|---|---|---|---|---|\n",
      batch * features, num_threads(), small_rows, large_rows);
  for (const std::int64_t width : {1, 16}) {
    Model small(small_rows, width);
    Model large(large_rows, width);
    for (Model* model : {&small, &large}) model->check_first_step();
    // Runs are long enough for the small table to return to the cache.
    for (int round = 0; round < rounds; ++round) {
      for (Model* model : {&small, &large}) model->time_steps(rounds > 1 ? 200 : 20);
    }
    fmt::print("| rows of {} float32 | {:.0f} us | {:.0f} us | {:.2f} | under 3 |\n", width, small.median(),
               large.median(), large.median() / small.median());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bool is_quick = argc == 2 && std::string_view(argv[1]) == "--quick";
  if (argc > 1 && !is_quick) throw std::runtime_error("the only option is --quick");
  run(is_quick ? 1'000'000 : 10'000'000, is_quick ? 1 : 7);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
