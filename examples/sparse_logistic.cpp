// Fits a logistic regression with few nonzero weights to a LIBSVM file, by FTRL and by SDCA. Without a file
// it makes one up.
#include <fmt/format.h>
#include <fmt/os.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <reel/optim/ftrl.hpp>
#include <reel/optim/sdca.hpp>
#include <reel/reel.hpp>
#include <stdexcept>
#include <string>
#include <vector>

using namespace reel;

namespace {

constexpr std::int64_t batch_size = 64;

struct Arguments {
  std::string data;
  std::string generated = "runs/sparse_logistic.libsvm";
  bool zero_based = false;
  double l1 = 1, l2 = 1, learning_rate = 0.5;
  int epochs = 5;
};

struct Examples {
  SparseMatrix features;
  /// 0 or 1.
  Tensor labels;

  std::int64_t count() const { return labels.size(); }
  Examples operator()(const Tensor& rows) const { return {features(rows), labels(rows)}; }
};

/// Each row has one word from each of 20 groups. The labels depend on the commonest 10 of each group's 500.
void write_made_up_data(const std::filesystem::path& path) {
  constexpr std::int64_t rows = 5000;
  constexpr std::int64_t groups = 20;
  constexpr std::int64_t words = 500;
  random::Generator generator(1);
  const Tensor ranks = generator.categorical_from_weights(1.0 / arange(1, words + 1), {rows, groups});
  const Tensor columns = ranks + arange(groups) * words;
  const Tensor effects = where(ranks < 10, take(generator.normal(0, 1.5, {groups * words}), columns), 0);
  const std::vector<int> labels = generator.bernoulli(sigmoid(sum(effects, 1))).to_vector<int>();

  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  auto file = fmt::output_file(path.string());
  for (std::int64_t row = 0; row < rows; ++row) {
    file.print("{:+}", 2 * labels[row] - 1);
    for (const int column : columns(row).to_vector<int>()) file.print(" {}:1", column + 1);
    file.print("\n");
  }
  file.close();
}

/// The greater of the file's two labels becomes 1.
Examples read_examples(const Arguments& arguments) {
  const LibsvmData data = load_libsvm_files({arguments.data}, {.zero_based = arguments.zero_based}).front();
  const Tensor& labels = data.labels;
  if (labels.size() < 5 || !all((labels == min(labels)) != (labels == max(labels))))
    throw std::runtime_error(arguments.data +
                             ": it must have at least 5 rows, and exactly two different labels");
  return {data.features, (labels == max(labels)).to(float64)};
}

Tensor logistic_losses(const Tensor& scores, const Tensor& labels) {
  return softplus(scores) - labels * scores;
}

/// Each step touches only the weights of the features in its batch.
Tensor fit_by_ftrl(const Examples& train, const Arguments& arguments) {
  const Variable weights(zeros({train.features.shape(1)}, float64));
  // FTRL sets its penalties against the sum of all the losses that it sees, which has each example once an
  // epoch. Its l2 multiplies the squared norm, not half of it.
  optim::Ftrl ftrl({weights}, {.learning_rate = arguments.learning_rate,
                               .l1 = arguments.l1 * arguments.epochs,
                               .l2 = arguments.l2 * arguments.epochs / 2});
  for (int epoch = 0; epoch < arguments.epochs; ++epoch) {
    const Tensor order = random::permutation(train.count());
    for (std::int64_t first = 0; first < train.count(); first += batch_size) {
      const Examples batch = train(order(Slice(first, first + batch_size)));
      const SparseMatrix& x = batch.features;
      ftrl.minimize([&] {
        const Tensor terms = take(weights, x.column_indices()) * x.values();
        return sum(logistic_losses(segment_sum(terms, x.row_indices(), batch.count()), batch.labels));
      });
    }
  }
  return weights;
}

Tensor fit_by_sdca(const Examples& train, const Arguments& arguments) {
  optim::Sdca sdca({.l1 = arguments.l1, .l2 = arguments.l2});
  const optim::SdcaReport report = sdca.fit(train.features, train.labels);
  fmt::print("the least objective lies between {:.4f} and {:.4f}, after {} epochs of SDCA\n", report.dual,
             report.primal, report.epochs);
  return sdca.weights();
}

void run(Arguments arguments) {
  if (arguments.data.empty()) write_made_up_data(arguments.data = arguments.generated);
  const Examples examples = read_examples(arguments);
  const Tensor order = random::permutation(examples.count());
  const Examples test = examples(order(Slice(0, examples.count() / 5)));
  const Examples train = examples(order(Slice(test.count(), examples.count())));
  fmt::print("data: {}, {} training and {} test rows of {} features\n", arguments.data, train.count(),
             test.count(), examples.features.shape(1));

  const auto describe = [&](const char* method, const Tensor& w) {
    const Tensor penalty = arguments.l1 * sum(abs(w)) + arguments.l2 * sum(w * w) / 2;
    const Tensor objective =
        (sum(logistic_losses(matmul(train.features, w), train.labels)) + penalty) / train.count();
    const Tensor is_right = (matmul(test.features, w) > 0) == (test.labels > 0);
    fmt::print("{}: objective {:.4f}, test accuracy {:.4f}, {} nonzero weights\n", method,
               objective.item<double>(), mean(is_right.to(float64)).item<double>(),
               sum(w != 0).item<std::int64_t>());
  };
  describe("FTRL", fit_by_ftrl(train, arguments));
  describe("SDCA", fit_by_sdca(train, arguments));
}

}  // namespace

int main(int argc, char** argv) try {
  Arguments arguments;
  CLI::App app("Fits a sparse logistic regression by FTRL and by SDCA, and tests it on a fifth of the rows.");
  app.option_defaults()->always_capture_default();
  CLI::Option* data =
      app.add_option("--data", arguments.data, "A LIBSVM file with two labels, plain or gzipped")
          ->check(CLI::ExistingFile);
  app.add_flag("--zero-based", arguments.zero_based, "Its first column has the index 0")->needs(data);
  app.add_option("--generate", arguments.generated, "Without --data, the file to make up")->excludes(data);
  app.add_option("--l1", arguments.l1, "The L1 penalty, against the summed loss")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--l2", arguments.l2, "The L2 penalty, likewise")->check(CLI::PositiveNumber);
  app.add_option("--epochs", arguments.epochs, "FTRL's passes over the data")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--learning-rate", arguments.learning_rate, "FTRL's")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  run(arguments);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
