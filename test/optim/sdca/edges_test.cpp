#include <cmath>

#include "test/optim/sdca/problems.hpp"

TEST_CASE("SDCA solves each example's root at any scale", "[sdca]") {
  // With one example, one step is the optimum, where the objective's derivative vanishes.
  const double x = GENERATE(1e-9, 0.3, 1.0, 30.0, 1e3, 1e6, 1e9, 1e100);
  const auto score_after_a_step = [&](SdcaLoss loss, double label) {
    Sdca sdca({.loss = loss});
    sdca.partial_fit({tensor({{x}}, float64), tensor({label}, float64), tensor({0})});
    return x * sdca.weights().item<double>();
  };
  CAPTURE(x);
  const double q = x * x;
  const double logit = score_after_a_step(SdcaLoss::logistic, 1);
  CHECK(logit / q * (1 + std::exp(logit)) == Approx(1).epsilon(1e-11));
  CHECK(score_after_a_step(SdcaLoss::logistic, 0) == -logit);
  for (const double count : {0.0, 3.0, 1e6}) {
    const double score = score_after_a_step(SdcaLoss::poisson, count);
    CHECK((count - score / q) / std::exp(score) == Approx(1).epsilon(1e-9));
  }
  CHECK(score_after_a_step(SdcaLoss::hinge, 1) == Approx(std::min(q, 1.0)).epsilon(1e-14));
  CHECK(score_after_a_step(SdcaLoss::smooth_hinge, 0) == Approx(-q / (1 + q)).epsilon(1e-14));
  CHECK(score_after_a_step(SdcaLoss::squared, 5) == Approx(5 * q / (1 + q)).epsilon(1e-14));
}

TEST_CASE("SDCA's dual objective never falls, even with a tiny l2", "[sdca]") {
  const SdcaLoss loss = GENERATE(from_range(sdca_losses));
  const double l2 = GENERATE(1e-3, 1e-8, 1e-30);
  CAPTURE(loss, l2);
  const SdcaProblem problem(loss);
  const Warnings warnings;
  Sdca sdca({.loss = loss, .l2 = l2, .tolerance = 0, .max_epochs = 1});
  double dual = -infinity;
  for (int epoch = 0; epoch < 10; ++epoch) {
    const SdcaReport report = sdca.fit(problem.x, problem.y);
    CHECK(report.dual >= dual - 1e-14);
    CHECK(report.primal > report.dual);
    dual = report.dual;
  }
  CHECK(warnings.messages.size() == 10);
}

TEST_CASE("SDCA takes rows of zeros, no features, and more partitions than examples", "[sdca]") {
  const SdcaLoss loss = GENERATE(from_range(sdca_losses));
  const std::array at_zero{std::log(2), 0.25, 1.0, 0.5, 1.0};
  const Tensor x = zeros({2, GENERATE(0, 3)});
  for (const SdcaFeatures& features : {SdcaFeatures(x), SdcaFeatures(SparseMatrix::from_dense(x))}) {
    Sdca sdca({.loss = loss, .tolerance = 1e-14, .partitions = 1000});
    const SdcaReport report = sdca.fit(features, tensor({0, 1}));
    CHECK(report.converged);
    CHECK(report.dual == Approx(at_zero.at(static_cast<std::size_t>(loss))));
    CHECK(same(sdca.weights(), zeros({x.shape(1)}, float64)));
  }
}

TEST_CASE("SDCA's sampling starves no example of a hinge", "[sdca]") {
  // Every dual ends between its bounds, and so keeps its priority. The faint row's is always the lowest.
  const Tensor lengths = concat({tensor({1e-9, 0.0}, float64), full({98}, 2, float64)});
  const SdcaBatch batch{eye(100, float64) * lengths, ones({100}), arange(100)};
  Sdca sdca({.loss = SdcaLoss::hinge, .tolerance = 1e-12, .max_epochs = 20});
  CHECK(sdca.fit_batches(1, [&](std::int64_t /*number*/) { return SdcaBatch(batch); }).converged);
}

TEST_CASE("SDCA skips examples of weight 0", "[sdca]") {
  // The second example's loss is infinite at the optimum.
  Sdca sdca({.loss = SdcaLoss::poisson, .tolerance = 1e-12});
  Sdca alone = sdca;
  const SdcaReport report =
      sdca.fit(tensor({{1}, {9000}}), tensor({5, 0}), {.example_weights = tensor({1, 0})});
  CHECK(report.primal == alone.fit(tensor({{1}}), tensor({5})).primal);
  CHECK(same(sdca.weights(), alone.weights()));

  Sdca idle;
  CHECK(std::isnan(idle.approximate_gap()));
  idle.partial_fit({ones({2, 1}), ones({2}), arange(2), zeros({2})});
  idle.partial_fit({ones({0, 1}), ones({0}), arange(0)});
  CHECK(same(idle.weights(), {0}));
  CHECK(std::isnan(idle.approximate_gap()));
}

TEST_CASE("SDCA refuses bad data, and changes nothing", "[sdca]") {
  const Tensor x = tensor({{1, 2}, {3, 4}}, float64);
  const Tensor y = tensor({0, 1});
  Sdca sdca;
  sdca.fit(x, y);
  const Tensor before = sdca.weights();

  for (const double bad : {not_a_number, infinity, -infinity}) {
    const Tensor spoiled = tensor({{1.0, 2.0}, {bad, 4.0}});
    const Tensor column = tensor({1.0, bad});
    CHECK_ERROR(ValueError, sdca.fit(spoiled, y), "Sdca::fit", "row 1", "NaN or an infinity");
    CHECK_ERROR(ValueError, sdca.fit(SparseMatrix::from_dense(spoiled), y), "row 1", "NaN or an infinity");
    CHECK_ERROR(ValueError, sdca.fit(x, y, {column}), "weight of row 1");
    for (const SdcaLoss loss : sdca_losses)
      CHECK_ERROR(ValueError, Sdca({.loss = loss}).fit(x, column), "label of row 1");
  }
  CHECK_ERROR(ValueError, sdca.fit(x * 1e200, y), "row 0", "overflows");
  CHECK_ERROR(ValueError, Sdca({.l2 = 1e-308}).fit(x, y), "row 0", "overflows");
  CHECK_ERROR(ValueError, Sdca({.loss = SdcaLoss::squared}).fit(x, x(0) * 1e200), "overflows");
  CHECK_ERROR(ValueError, sdca.fit(x, tensor({-1, 1})), "row 0 is -1", "only 0 and 1", "labels > 0");
  CHECK_ERROR(ValueError, sdca.fit(x, tensor({0.0, 0.5})), "row 1 is 0.5");
  CHECK_ERROR(ValueError, Sdca({.loss = SdcaLoss::poisson}).fit(x, -y), "row 1 is -1", "not be negative");
  CHECK_ERROR(ValueError, sdca.fit(x, y, {-y}), "weight of row 1 is -1");
  CHECK_ERROR(ValueError, sdca.fit(x, y, {zeros({2})}), "no example with a weight");
  CHECK_ERROR(ValueError, sdca.fit(zeros({0, 2}), zeros({0})), "no example with a weight");
  CHECK_ERROR(ValueError, sdca.fit(Tensor(), y), "features are undefined");
  CHECK_ERROR(ValueError, sdca.fit(x, Tensor()), "labels are undefined");
  CHECK_ERROR(ShapeError, sdca.fit(y, y), "must be a matrix", "[2]");
  CHECK_ERROR(ShapeError, sdca.fit(x, x), "labels are [2, 2]", "need [2]");
  CHECK_ERROR(ShapeError, sdca.fit(x, y, {ones({3})}), "example weights are [3]");
  CHECK_ERROR(DTypeError, sdca.fit(x.to(complex64), y), "features must be real");
  CHECK_ERROR(DTypeError, sdca.fit(x, y.to(complex64)), "labels must be real");
  CHECK(same(sdca.weights(), before));
  CHECK(same(isnan(sdca.predict(tensor({{1.0, 2.0}, {not_a_number, 4.0}}))), {false, true}));
}

TEST_CASE("SDCA refuses bad options", "[sdca]") {
  for (const double bad : {-1.0, not_a_number, infinity}) {
    CHECK_ERROR(ValueError, Sdca({.l1 = bad}), "Sdca", "l1");
    CHECK_ERROR(ValueError, Sdca({.l2 = bad}), "l2");
    CHECK_ERROR(ValueError, Sdca({.tolerance = bad}), "tolerance");
  }
  CHECK_ERROR(ValueError, Sdca({.l2 = 0}), "l2 must be finite and positive");
  CHECK_ERROR(ValueError, Sdca({.max_epochs = -1}), "max_epochs");
  CHECK_ERROR(ValueError, Sdca({.partitions = 0}), "partitions");
}
