// State that outlives a call: duals by id, second fits and checkpoints.
#include <cmath>

#include "test/optim/sdca/problems.hpp"

TEST_CASE("SDCA keeps duals by id, however the batches are made up", "[sdca]") {
  const SdcaLoss loss = GENERATE(from_range(sdca_losses));
  const SdcaProblem problem(loss);
  const SdcaOptions options{.loss = loss, .l2 = 20, .tolerance = 1e-12};
  const SdcaReport whole = Sdca(options).fit(problem.x, problem.y, {.example_weights = problem.c});

  Sdca sdca(options);
  random::Generator generator(1);
  for (int step = 0; step < 400; ++step) {
    const Tensor rows = generator.permutation(40)(Slice(0, 15));
    sdca.partial_fit({problem.x(rows), problem.y(rows), (rows - 7) * 1'000'000'007, problem.c(rows)});
  }
  const SdcaReport report = sdca.evaluate(problem.batches, problem);
  CHECK(report.gap < 1e-6);
  CHECK(report.primal == Approx(whole.primal).margin(1e-6).epsilon(0));
  CHECK(std::abs(sdca.approximate_gap()) < 1e-3);
  // An example that comes twice counts once.
  const auto twice = [&](std::int64_t number) { return problem(number % problem.batches); };
  CHECK(sdca.evaluate(2 * problem.batches, twice).primal == report.primal);
}

TEST_CASE("SDCA evaluates examples that it has not seen with duals of 0", "[sdca]") {
  const SdcaProblem problem(SdcaLoss::logistic);
  Sdca sdca;
  const SdcaReport report = sdca.evaluate(problem.batches, problem);
  CHECK(report.gap == Approx(std::log(2)));
  CHECK_FALSE(report.converged);
  CHECK_ERROR(ValueError, sdca.weights(), "Sdca::weights", "neither trained nor restored");
}

TEST_CASE("A second SDCA fit on other data is as a first", "[sdca]") {
  const SdcaProblem problem(SdcaLoss::logistic);
  const Tensor one_changed = problem.x + (reshape(arange(240), {40, 6}) == 100).to(float64);
  const std::vector<SdcaBatch> others{{one_changed, problem.y},
                                      {problem.x, 1 - problem.y},
                                      {problem.x, problem.y, {}, problem.c},
                                      {problem.x(Slice(0, 30)), problem.y(Slice(0, 30))},
                                      {problem.x(colon, Slice(0, 4)), problem.y}};
  Sdca first;
  first.fit(problem.x, problem.y);
  for (const SdcaBatch& other : others) {
    Sdca used = first;
    Sdca fresh;
    for (Sdca* sdca : {&used, &fresh}) sdca->fit(other.features, other.labels, {other.example_weights});
    CHECK(same(used.weights(), fresh.weights()));
  }
  const SdcaReport again = first.fit(problem.x, problem.y);
  CHECK(again.converged);
  CHECK(again.epochs == 0);
}

TEST_CASE("SDCA refuses batches that would leave its duals stale, and changes nothing", "[sdca]") {
  const SdcaProblem problem(SdcaLoss::logistic);
  Sdca sdca;
  sdca.partial_fit(problem(0));
  Sdca untouched = sdca;

  const SdcaBatch known = problem(0);
  const Tensor x = known.features.dense();
  CHECK_ERROR(ValueError, sdca.partial_fit({x * 2, known.labels, known.ids, known.example_weights}),
              "Sdca::partial_fit", "id -7000000049", "other features");
  CHECK_ERROR(ValueError, sdca.partial_fit({x, 1 - known.labels, known.ids, known.example_weights}), "label");
  CHECK_ERROR(ValueError, sdca.partial_fit({x, known.labels, known.ids}), "weight");
  CHECK_ERROR(ValueError, sdca.partial_fit({x, known.labels, arange(16) % 15}), "id 0 is repeated");
  CHECK_ERROR(ValueError, sdca.partial_fit({x, known.labels}), "ids are undefined");
  CHECK_ERROR(DTypeError, sdca.partial_fit({x, known.labels, arange(16.0)}), "ids must be integers");
  CHECK_ERROR(ShapeError, sdca.partial_fit({zeros({1, 7}), tensor({1}), tensor({1})}), "7 features",
              "trained on 6");
  CHECK_ERROR(ShapeError, sdca.predict(zeros({1, 5})), "Sdca::predict", "5 features", "trained on 6");

  const auto without_first = [&](std::int64_t number) { return problem(number + 1); };
  CHECK_ERROR(ValueError, sdca.fit_batches(2, without_first), "Sdca::fit_batches", "lack 16 of the 40");
  CHECK_ERROR(ValueError, sdca.evaluate(2, without_first), "Sdca::evaluate", "lack 16 of the 40");
  CHECK_ERROR(ValueError, sdca.fit_batches(0, problem), "at least one batch");
  CHECK_ERROR(ValueError, sdca.fit_batches(1, {}), "loader is empty");
  int loads = 0;
  const auto failing = [&](std::int64_t number) {
    return ++loads < 8 ? problem(number) : throw IoError("gone");
  };
  CHECK_ERROR(IoError, sdca.fit_batches(problem.batches, failing), "gone");

  for (Sdca* model : {&sdca, &untouched}) model->partial_fit(problem(1));
  CHECK(same(sdca.weights(), untouched.weights()));
  CHECK(sdca.approximate_gap() == untouched.approximate_gap());

  sdca.reset();
  CHECK(sdca.fit_batches(2, without_first).converged);
}

TEST_CASE("SDCA resumes from a checkpoint with the same bits", "[sdca]") {
  const SdcaLoss loss = GENERATE(from_range(sdca_losses));
  const int way = GENERATE(0, 1, 2);
  CAPTURE(loss, way);
  const SdcaProblem problem(loss);
  const TemporaryDirectory directory;
  const Warnings warnings;
  SdcaOptions options{.loss = loss, .l1 = 0.1, .l2 = 0.01, .intercept = true, .partitions = 2};
  const auto train = [&](int epochs, bool restores) {
    options.max_epochs = epochs;
    Sdca sdca(options);
    Checkpoint state{{"sdca", sdca}};
    if (restores) state.restore(directory / "state").assert_consumed();
    if (way == 0) CHECK(sdca.fit(problem.x, problem.y).epochs == epochs);
    if (way == 1) CHECK(sdca.fit_batches(problem.batches, problem).epochs == epochs);
    for (int step = 0; way == 2 && step < 3 * epochs; ++step) sdca.partial_fit(problem(step % 3));
    state.write(directory / "state");
    return concat({sdca.weights(), tensor({sdca.intercept(), sdca.approximate_gap()}, float64)});
  };
  const Tensor unbroken = train(10, false);
  CHECK_FALSE(same(train(3, false), unbroken));
  CHECK(same(train(7, true), unbroken));
}

TEST_CASE("A restore replaces all that SDCA knows, or nothing", "[sdca]") {
  const SdcaProblem problem(SdcaLoss::logistic);
  const TemporaryDirectory directory;
  Sdca saved;
  Checkpoint{{"sdca", saved}}.write(directory / "blank");
  saved.partial_fit(problem(0));
  Checkpoint{{"sdca", saved}}.write(directory / "state");

  Sdca other({.l2 = 2});
  other.partial_fit(problem(1));
  const Tensor before = other.weights();
  Checkpoint mismatched{{"sdca", other}};
  CHECK_ERROR(ValueError, mismatched.restore(directory / "state"), "option l2 is 1", "model's is 2");
  CHECK(same(other.weights(), before));

  Sdca used;
  for (const int number : {2, 1, 0}) used.partial_fit(problem(number));
  Checkpoint state{{"sdca", used}};
  state.restore(directory / "state").assert_consumed();
  for (Sdca* sdca : {&saved, &used}) {
    for (const int number : {1, 0}) sdca->partial_fit(problem(number));
  }
  CHECK(same(used.weights(), saved.weights()));
  state.restore(directory / "blank").assert_consumed();
  CHECK_ERROR(ValueError, used.predict(problem.x), "neither trained nor restored");
}
