#include <cmath>

#include "test/optim/sdca/problems.hpp"

TEST_CASE("SDCA gives the worked number", "[sdca]") {
  const Tensor x = tensor({{1, 0, 1, 0}, {0, 1, 0, 1}});
  const Tensor y = tensor({0, 1});
  const Warnings warnings;
  const SdcaReport start = Sdca({.max_epochs = 0}).fit(x, y);
  CHECK(start.primal == Approx(0.693147).margin(1e-6).epsilon(0));
  CHECK(start.dual == 0);

  Sdca sdca({.tolerance = 1e-12});
  const SdcaReport report = sdca.fit(x, y);
  CHECK(report.converged);
  CHECK(report.primal == Approx(0.525457).margin(1e-6).epsilon(0));
  const Tensor p = sdca.predict(x);
  CHECK(near(-(log(1 - p(0)) + log(p(1))) / 2, tensor(0.411608), 1e-6));
}

TEST_CASE("SDCA reaches SciPy's optimum", "[sdca]") {
  const std::int64_t number = GENERATE(range(0, 40));
  const std::vector<double> settings = sdca_array("cases")(number).to_vector<double>();
  SdcaOptions options{.loss = sdca_losses.at(static_cast<std::size_t>(settings[0])),
                      .l1 = settings[1],
                      .l2 = settings[2],
                      .tolerance = 1e-11,
                      .max_epochs = 100'000,
                      .intercept = settings[4] != 0};
  SdcaProblem problem(options.loss);
  if (settings[3] == 0) problem.c = ones({40});
  const SdcaFitOptions weighted{.example_weights = settings[3] != 0 ? problem.c : Tensor()};
  const auto objective = sdca_array("objectives")(number).item<double>();
  const Tensor optimum = sdca_array("optima")(number);

  const auto check = [&](const char* way, const auto& fit) {
    CAPTURE(number, way);
    Sdca sdca(options);
    const SdcaReport report = fit(sdca);
    CHECK(report.converged);
    CHECK(report.gap <= 1e-11);
    CHECK(report.primal == Approx(objective).margin(1e-9).epsilon(0));
    CHECK(report.dual <= objective + 1e-14);
    // The gap bounds the distance by sqrt(2 * total weight * gap / l2).
    CHECK(near(sdca.weights(), optimum(Slice(0, 6)), 5e-5));
    CHECK(sdca.intercept() == Approx(optimum(6).item<double>()).margin(5e-5));
    CHECK(same(sdca.weights() == 0, abs(optimum(Slice(0, 6))) < 1e-9));
  };
  const auto dense = [&](Sdca& sdca) { return sdca.fit(problem.x, problem.y, weighted); };
  check("dense", dense);
  check("sparse float32", [&](Sdca& sdca) {
    return sdca.fit(SparseMatrix::from_dense(problem.x.to(float32)), problem.y, weighted);
  });
  if (options.intercept)
    check("batches", [&](Sdca& sdca) { return sdca.fit_batches(problem.batches, problem); });
  options.partitions = 3;
  check("partitions", dense);
  options.partitions = 1;
  options.adaptive_sampling = false;
  check("shuffled", dense);
}

TEST_CASE("SDCA reports the exact objective of its weights, and warns if it has not converged", "[sdca]") {
  const SdcaProblem problem(SdcaLoss::smooth_hinge);
  const Warnings warnings;
  Sdca sdca({.loss = SdcaLoss::smooth_hinge, .l1 = 0.5, .l2 = 0.25, .max_epochs = 2});
  const SdcaReport report = sdca.fit(problem.x, problem.y, {.example_weights = problem.c});
  CHECK_FALSE(report.converged);
  CHECK(report.epochs == 2);
  CHECK(report.gap == report.primal - report.dual);
  REQUIRE(warnings.messages.size() == 1);
  CHECK(mentions(warnings.messages[0], {"Sdca::fit", "not converged", "2 epochs", "0.0001"}));

  const Tensor w = sdca.weights();
  const Tensor margin = (2 * problem.y - 1) * matmul(problem.x, w);
  const Tensor losses = where(margin <= 0, 0.5 - margin, square(maximum(1 - margin, 0)) / 2);
  const Tensor total = sum(problem.c * losses) + 0.5 * sum(abs(w)) + 0.125 * sum(w * w);
  CHECK(near(tensor(report.primal, float64), total / sum(problem.c), 1e-14));
}

TEST_CASE("SDCA's step with partitions is as defined", "[sdca]") {
  // Each example has a partition to itself: q = 2 x^2 / 4, dual = y / (1 + q), and v = the sum of dual x / 4.
  Sdca sdca({.loss = SdcaLoss::squared, .l2 = 4, .partitions = 2});
  sdca.partial_fit({tensor({{2}, {4}}), tensor({3, 18}), tensor({0, 1})});
  CHECK(same(sdca.weights(), {(1.0 * 2 + 2.0 * 4) / 4}));
  // Before their updates the losses were 4.5 and 162, and the duals 0.
  CHECK(sdca.approximate_gap() == (4.5 + 162 + 4 * 2.5 * 2.5) / 2);
}

TEST_CASE("SDCA predicts by its loss", "[sdca]") {
  const SdcaLoss loss = GENERATE(from_range(sdca_losses));
  const SdcaProblem problem(loss);
  Sdca sdca({.loss = loss, .l1 = 1, .intercept = true});
  sdca.fit(problem.x, problem.y);
  const Tensor fresh = sample({9, 6});
  Tensor expected = matmul(fresh, sdca.weights()) + sdca.intercept();
  CHECK(near(sdca.scores(fresh), expected, 1e-14));
  if (loss == SdcaLoss::logistic) expected = sigmoid(expected);
  if (loss == SdcaLoss::poisson) expected = exp(expected);
  CHECK(near(sdca.predict(fresh), expected, 1e-14));
  CHECK(near(sdca.predict(SparseMatrix::from_dense(fresh)), expected, 1e-14));
  CHECK(sdca.predict(zeros({0, 6})).shape() == Shape{0});
}

TEST_CASE("SDCA solves wide ridge regressions in every dtype and layout", "[sdca][kernels]") {
  // The rows are orthogonal, so each example is a problem of its own.
  const std::int64_t width = GENERATE(37, 40'003);
  const Tensor owner = reshape(arange(width) % 3, {1, width}) == reshape(arange(3), {3, 1});
  const Tensor x = (sample({3, width}) * 8).to(int8).to(float64) * owner.to(float64);
  const Tensor y = tensor({1.0, -2.0, 3.0}, float64);
  const Tensor expected = matmul(y / (sum(x * x, 1) + 1), x);
  const SparseMatrix sparse = SparseMatrix::from_dense(x);
  const std::vector<SdcaFeatures> forms{
      x,           x.to(float32),   x.to(float16),
      x.to(int32), scattered(x),    concat({x, x}, 1)(colon, Slice(0, width)),
      sparse,      sparse.to(int8), sparse.with_values(scattered(sparse.values()))};
  for (const SdcaFeatures& features : forms) {
    Sdca sdca({.loss = SdcaLoss::squared, .tolerance = 1e-12});
    CHECK(sdca.fit(features, y).converged);
    CHECK(near(sdca.weights() * width, expected * width, 1e-12));
  }
}

TEST_CASE("SDCA reads float32 and float64 features in place", "[sdca]") {
  const Tensor x = sample({50, 4000}, GENERATE(float32, float64));
  for (const SdcaFeatures& features : {SdcaFeatures(x), SdcaFeatures(SparseMatrix::from_dense(x))}) {
    reset_peak_memory();
    const std::size_t before = memory_stats().bytes_in_use;
    Sdca().fit(features, x(colon, 0) > 0);
    CHECK(memory_stats().peak_bytes_in_use - before < static_cast<std::size_t>(x.size()));
  }
}

TEST_CASE("SDCA's bits depend on the seed, and not on the threads", "[sdca]") {
  const SdcaLoss loss = GENERATE(SdcaLoss::logistic, SdcaLoss::hinge);
  const int partitions = GENERATE(1, 5);
  const Tensor x = sample({1500, 40});
  const Tensor y = x(colon, 0) + x(colon, 1) > 0;
  const Warnings warnings;
  const auto fit = [&](int threads, std::uint64_t seed) {
    const ThreadCount count(threads);
    Sdca sdca({.loss = loss, .l1 = 0.1, .max_epochs = 3, .partitions = partitions, .seed = seed});
    const SdcaReport report = sdca.fit(x, y);
    return concat({sdca.weights(), tensor({report.primal, report.dual}, float64)});
  };
  const Tensor alone = fit(1, 0);
  CHECK(same(fit(4, 0), alone));
  CHECK_FALSE(same(fit(1, 1), alone));
}
