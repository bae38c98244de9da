// The time that SDCA and LIBLINEAR's dual solvers take to come equally close to the optimum, on one thread.
// Link with -llinear.
#include <fmt/format.h>
#include <linear.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <functional>
#include <random>
#include <reel/optim/sdca.hpp>
#include <reel/reel.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#ifndef REEL_FASHION_MNIST_DIR
#define REEL_FASHION_MNIST_DIR "/usr/share/datasets/fashion-mnist"
#endif

using namespace reel;
using optim::SdcaLoss;

namespace {

/// Both sides must bring the objective within this fraction of the optimum.
constexpr double excess = 1e-4;

/// The same numbers in each side's own format. The rows have length 1, as LIBLINEAR's guide advises.
struct Data {
  void add_row(std::vector<feature_node> row, bool is_positive) {
    double squares = 0;
    for (const feature_node& node : row) squares += node.value * node.value;
    for (feature_node& node : row) node.value = static_cast<float>(node.value / std::sqrt(squares));
    starts.push_back(nodes.size());
    nodes.insert(nodes.end(), row.begin(), row.end());
    nodes.push_back({-1, 0});
    signs.push_back(is_positive ? 1 : -1);
  }

  SparseMatrix to_sparse() const {
    std::vector<std::int64_t> offsets{0};
    std::vector<std::int64_t> columns;
    std::vector<float> values;
    for (const feature_node& node : nodes) {
      if (node.index < 0) {
        offsets.push_back(std::ssize(columns));
      } else {
        columns.push_back(node.index - 1);
        values.push_back(static_cast<float>(node.value));
      }
    }
    return SparseMatrix::from_csr(from_vector(std::move(offsets)), from_vector(std::move(columns)),
                                  from_vector(std::move(values)), {signs.size(), width});
  }

  Tensor to_dense() const {
    return from_writer({signs.size(), width}, float32, [&](void* memory) {
      auto* row = static_cast<float*>(memory);
      std::fill_n(row, signs.size() * width, 0.0F);
      for (const feature_node& node : nodes) {
        if (node.index < 0) {
          row += width;
        } else {
          row[node.index - 1] = static_cast<float>(node.value);
        }
      }
    });
  }

  int width = 0;
  std::vector<feature_node> nodes = {};
  std::vector<std::size_t> starts = {};
  std::vector<double> signs = {};
};

/// Classes 0 to 4 against 5 to 9.
Data fashion_mnist(const std::filesystem::path& directory, int count) {
  const Tensor images = load_idx(directory / "train-images-idx3-ubyte.gz");
  const std::vector<int> classes = load_idx(directory / "train-labels-idx1-ubyte.gz").to_vector<int>();
  Data data{.width = static_cast<int>(images.size() / images.shape(0))};
  const auto* pixel = images.data<std::uint8_t>();
  for (int i = 0; i < count; ++i) {
    std::vector<feature_node> row;
    for (int j = 1; j <= data.width; ++j, ++pixel) {
      if (*pixel != 0) row.push_back({j, static_cast<double>(*pixel)});
    }
    data.add_row(std::move(row), classes.at(i) < 5);
  }
  return data;
}

/// Like text: 50 words a row, drawn by Zipf's law and hashed, with labels from a noisy linear model.
Data synthetic_text(int count) {
  Data data{.width = 1'000'000};
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::uniform_real_distribution<double> uniform;
  std::vector<double> truth(data.width);
  for (double& weight : truth) weight = 2 * uniform(engine) - 1;
  for (int i = 0; i < count; ++i) {
    std::vector<int> words(50);
    for (int& word : words)
      word = static_cast<int>(static_cast<std::int64_t>(std::pow(data.width, uniform(engine))) * 611'953 %
                              data.width);
    std::ranges::sort(words);
    words.erase(std::unique(words.begin(), words.end()), words.end());
    std::vector<feature_node> row;
    double score = 0;
    for (const int word : words) {
      row.push_back({word + 1, 0.5 + uniform(engine)});
      score += row.back().value * truth[word];
    }
    data.add_row(std::move(row), uniform(engine) < 1 / (1 + std::exp(-score)));
  }
  return data;
}

struct Task {
  const char* name;
  SdcaLoss loss;
  int solver;
  /// LIBLINEAR's C for l2 = 1. Its squared loss lacks the half.
  double cost;
};

double objective(const Data& data, SdcaLoss loss, const std::vector<double>& weights) {
  double total = 0;
  for (const double weight : weights) total += 0.5 * weight * weight;
  for (std::size_t i = 0; i < data.signs.size(); ++i) {
    double margin = 0;
    for (const feature_node* node = &data.nodes[data.starts[i]]; node->index > 0; ++node)
      margin += data.signs[i] * node->value * weights[node->index - 1];
    if (loss == SdcaLoss::logistic) total += std::log1p(std::exp(-margin));
    if (loss == SdcaLoss::hinge) total += std::max(0.0, 1 - margin);
    if (loss == SdcaLoss::squared) total += 0.5 * (1 - margin) * (1 - margin);
  }
  return total / static_cast<double>(data.signs.size());
}

struct Run {
  double seconds;
  std::vector<double> weights;
};
using Solver = std::function<Run(double tolerance)>;

/// Processor time, which other programs disturb less.
double now() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Run run_liblinear(Data& data, const Task& task, double tolerance) {
  std::vector<feature_node*> rows;
  rows.reserve(data.starts.size());
  for (const std::size_t start : data.starts) rows.push_back(&data.nodes[start]);
  problem input{};
  input.l = static_cast<int>(rows.size());
  input.n = data.width;
  input.y = data.signs.data();
  input.x = rows.data();
  input.bias = -1;
  parameter settings{};
  settings.solver_type = task.solver;
  settings.eps = tolerance;
  settings.C = task.cost;
  std::srand(1);  // NOLINT(bugprone-random-generator-seed): it shuffles by rand(), and each run must repeat

  const double start = now();
  model* fitted = train(&input, &settings);
  Run run{now() - start, {fitted->w, fitted->w + data.width}};
  if (fitted->label != nullptr && fitted->label[0] < 0) {
    for (double& weight : run.weights) weight = -weight;
  }
  free_and_destroy_model(&fitted);
  return run;
}

/// To within a factor of 2^(1/2), coming from `tolerance`, as loose runs are cheap.
double loosest_tolerance(double tolerance, const std::function<bool(double)>& is_enough) {
  while (!is_enough(tolerance)) {
    if (tolerance < 1e-9) throw std::runtime_error("a solver does not reach the target");
    tolerance /= 4;
  }
  for (const double factor : {2.0, std::sqrt(2.0)}) {
    if (is_enough(tolerance * factor)) tolerance *= factor;
  }
  return tolerance;
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void compare(const std::string& title, Data& data, const optim::SdcaFeatures& features, const Task& task,
             int rounds) {
  const Tensor signs = from_vector(data.signs);
  const Tensor labels = task.loss == SdcaLoss::squared ? signs : signs > 0;
  // No objective lies below the dual, which every run of either side checks.
  const double optimum =
      optim::Sdca({.loss = task.loss, .tolerance = excess / 1000}).fit(features, labels).dual;
  const Solver ours = [&](double tolerance) {
    const double start = now();
    optim::Sdca sdca({.loss = task.loss, .tolerance = tolerance});
    sdca.fit(features, labels);
    const Tensor weights = sdca.weights();
    return Run{now() - start, weights.to_vector<double>()};
  };
  const Solver theirs = [&](double tolerance) { return run_liblinear(data, task, tolerance); };

  const auto tune = [&](const Solver& solver, double loosest) {
    return loosest_tolerance(loosest, [&](double tolerance) {
      const double reached = objective(data, task.loss, solver(tolerance).weights);
      if (reached < optimum) throw std::runtime_error("an objective lies below SDCA's dual");
      return reached <= optimum * (1 + excess);
    });
  };
  const double our_tolerance = tune(ours, 0.1);
  const double their_tolerance = tune(theirs, 16);
  std::vector<double> our_times;
  std::vector<double> their_times;
  for (int round = 0; round < rounds; ++round) {
    our_times.push_back(ours(our_tolerance).seconds);
    their_times.push_back(theirs(their_tolerance).seconds);
  }
  fmt::print("| {}, {} | {:.0f} ms ({:.2g}) | {:.0f} ms ({:.2g}) | {:.2f} | at most 1 |\n", title, task.name,
             1e3 * median(our_times), our_tolerance, 1e3 * median(their_times), their_tolerance,
             median(our_times) / median(their_times));
}

void compare_losses(const char* name, Data data, bool is_dense, int rounds) {
  const auto features =
      is_dense ? optim::SdcaFeatures(data.to_dense()) : optim::SdcaFeatures(data.to_sparse());
  for (const Task& task : {Task{"logistic", SdcaLoss::logistic, L2R_LR_DUAL, 1},
                           Task{"hinge", SdcaLoss::hinge, L2R_L1LOSS_SVC_DUAL, 1},
                           Task{"squared", SdcaLoss::squared, L2R_L2LOSS_SVR_DUAL, 0.5}}) {
    compare(fmt::format("{} {} x {}", name, data.signs.size(), data.width), data, features, task, rounds);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bool is_quick = argc == 2 && std::string_view(argv[1]) == "--quick";
  if (argc > 1 && !is_quick) throw std::runtime_error("the only option is --quick");
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  set_num_threads(1);
  set_print_string_function([](const char* /*message*/) {});
  const int rounds = is_quick ? 1 : 3;

  const bool has_images = std::filesystem::exists(REEL_FASHION_MNIST_DIR);
  if (!has_images)
    fmt::print("Fashion-MNIST is not in {}, so its rows are left out.\n\n", REEL_FASHION_MNIST_DIR);
  fmt::print(
      "| To within {} of the optimum, one thread | SDCA (tolerance) | LIBLINEAR (tolerance) | ratio | target "
      "|\n"
      "|---|---|---|---|---|\n",
      excess);
  if (has_images)
    compare_losses("Fashion-MNIST", fashion_mnist(REEL_FASHION_MNIST_DIR, is_quick ? 500 : 60'000), true,
                   rounds);
  compare_losses("sparse", synthetic_text(is_quick ? 1000 : 100'000), false, rounds);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
