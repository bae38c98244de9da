// What a checkpoint stores of an Sdca: the names, the records' fields, the losses' numbers and the hashes.
#include "test/optim/sdca/problems.hpp"

namespace {

/// What data/version1.safetensors holds. It was written once, and brings its own data. Never regenerate it.
struct Version1 : Trackable {
  Version1() {
    for (const SdcaLoss loss : sdca_losses) {
      models.emplace_back(SdcaOptions{
          .loss = loss, .l1 = 2.5, .l2 = 0.7, .tolerance = 1e-11, .max_epochs = 100'000, .intercept = true});
    }
  }

  /// The batches are dense and sparse, in float64 and float32, as each form has a hash of its own.
  static constexpr std::int64_t batches = 4;
  SdcaLoader loader(int model) const {
    return [this, model](std::int64_t number) {
      const Slice rows(10 * number, 10 * (number + 1));
      const Tensor x = features(rows).to(number % 2 == 0 ? float64 : float32);
      return SdcaBatch{number < 2 ? SdcaFeatures(x) : SdcaFeatures(SparseMatrix::from_dense(x)),
                       labels(model)(rows), ((arange(40) - 7) * 1'000'000'007)(rows), example_weights(rows)};
    };
  }

  Tensor coefficients(int model) const {
    return concat({models[model].weights(), tensor({models[model].intercept()}, float64)});
  }
  Tensor objectives(int model) const {
    const SdcaReport report = models[model].evaluate(batches, loader(model));
    return tensor({report.primal, report.dual, models[model].approximate_gap()}, float64);
  }

  /// One for each loss, two passes into its training.
  std::vector<Sdca> models;
  /// Converged by fit() on the first model's labels, without example weights.
  Sdca whole;
  Tensor features = zeros({40, 6}, float64), example_weights = zeros({40}, float64);
  // These have a row for each model. The optima are SciPy's.
  Tensor labels = zeros({5, 40}, float64), optima = zeros({5, 7}, float64);
  Tensor saved_coefficients = zeros({5, 7}, float64), saved_objectives = zeros({5, 3}, float64);
  REEL_TRACK(models, whole, features, example_weights, labels, optima, saved_coefficients, saved_objectives)
};

}  // namespace

TEST_CASE("SDCA carries on from a checkpoint of format version 1", "[sdca]") {
  Version1 old;
  Checkpoint{{"old", old}}
      .restore(source_file("test/optim/sdca/data/version1.safetensors"))
      .assert_consumed();
  for (int model = 0; model < 5; ++model) {
    CAPTURE(model);
    CHECK(same(old.coefficients(model), old.saved_coefficients(model)));
    CHECK(near(old.objectives(model), old.saved_objectives(model), 1e-12));
    CHECK_FALSE(near(old.coefficients(model), old.optima(model), 1e-3));
    // With duals other than those that the weights were made of, it would end elsewhere.
    CHECK(old.models[model].fit_batches(Version1::batches, old.loader(model)).converged);
    CHECK(near(old.coefficients(model), old.optima(model), 5e-5));
  }
  const SdcaReport report = old.whole.fit(old.features, old.labels(0));
  CHECK(report.converged);
  CHECK(report.epochs == 0);
}
