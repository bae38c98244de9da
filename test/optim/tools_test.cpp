// What goes around an optimizer: groups, clipping, accumulation and averages.
#include <reel/optim/accumulator.hpp>
#include <reel/optim/clipping.hpp>
#include <reel/optim/groups.hpp>
#include <reel/optim/moving_average.hpp>
#include <reel/optim/plateau.hpp>

#include "test/optim/support.hpp"
#include "test/support/files.hpp"

namespace {

struct Grouped {
  Grouped() = default;
  Grouped(const Grouped&) = delete;
  Grouped& operator=(const Grouped&) = delete;

  static optim::Nadam for_dense(const Variable& x) {
    return optim::Nadam({x}, {.learning_rate = optim::linear_decay(0.5, 9)});
  }
  static optim::Ftrl for_table(const Variable& x) { return optim::Ftrl({x}, {.learning_rate = 2}); }
  Tensor operator()() const { return sum(square(take(table, tensor({1, 1, 2})) - dense)); }

  Variable dense{sample({2})}, table{sample({4, 2})};
  optim::Groups groups{for_dense(dense), for_table(table)};
  Checkpoint checkpoint{{"dense", dense}, {"table", table}, {"groups", groups}};
  std::function<Tensor()> loss = [this] { return (*this)(); };
};

}  // namespace

TEST_CASE("groups step as their optimizers would alone, and are checkpointed", "[optim]") {
  const TemporaryDirectory directory;
  Grouped alone;
  optim::Nadam nadam = Grouped::for_dense(alone.dense);
  optim::Ftrl ftrl = Grouped::for_table(alone.table);
  for (int step = 0; step < 4; ++step) {
    GradientTape tape;
    const Gradients gradients = tape.gradient(alone());
    nadam.apply(gradients);
    ftrl.apply(gradients);
  }

  Grouped first;
  for (int step = 0; step < 2; ++step) first.groups.minimize(first.loss);
  first.checkpoint.write(directory / "state");
  Grouped second;
  second.checkpoint.restore(directory / "state").assert_consumed();
  for (int step = 0; step < 2; ++step) second.groups.minimize(second.loss);
  CHECK(same(second.dense, alone.dense));
  CHECK(same(second.table, alone.table));
  CHECK(second.groups.learning_rate() == nadam.learning_rate());

  second.groups.apply(gradient_of(second.dense, ones({2}, float64)));
  CHECK(second.groups[1].steps() == 5);
  optim::ReduceOnPlateau plateau({.factor = 0.25, .patience = 0});
  CHECK_FALSE(plateau.update(second.groups, 1));
  CHECK(plateau.update(second.groups, 1));
  CHECK(second.groups[0].learning_rate() == Approx(0.5 * 4 / 9 / 4));
  CHECK(second.groups[1].learning_rate() == 0.5);
}

TEST_CASE("one group's error changes no group", "[optim]") {
  Grouped model;
  model.groups[1].set_learning_rate(0);
  CHECK_ERROR(ValueError, model.groups.minimize(model.loss), "Ftrl", "learning rate");
  CHECK(same(model.dense, sample({2})));
  CHECK(model.groups[0].steps() == 0);
  CHECK_ERROR(ValueError, model.groups.set_learning_rate(1), "Groups", "each group");
  CHECK_ERROR(IndexError, model.groups[2], "Groups", "2");
  CHECK_ERROR(ValueError, optim::Groups(optim::Sgd({model.dense}), optim::Adam({model.table, model.dense})),
              "Groups", "[2]", "group 0", "group 1");
}

TEST_CASE("clipping merges rows first, and keeps a gradient's form and dtype", "[optim]") {
  const Variable dense(zeros({2}, float16));
  const Variable table(zeros({3}, float64));
  Gradients gradients = gradient_of(table, tensor({2, 2}), tensor({5.0, 7.0}, float64));
  gradients.add(dense, tensor({3.0, -4.0}, float16));
  CHECK(near(global_norm(gradients), tensor(13.0, float64), 1e-15));

  const auto [halved, norm] = clip_by_global_norm(gradients, 6.5);
  CHECK(near(norm, tensor(13.0, float64), 1e-15));
  CHECK(same(halved[dense], tensor({1.5, -2.0}, float16)));
  CHECK(near(halved[table], tensor({0, 0, 6}, float64), 1e-15));
  CHECK(halved.at(table).is_sparse());
  for (const double roomy : {14.0, infinity})
    CHECK(same(clip_by_global_norm(gradients, roomy).gradients[table], {0, 0, 12}));

  const Gradients each = clip_by_norm(gradients, 6);
  CHECK(same(each[dense], {3, -4}));
  CHECK(same(each.at(table).sparse().values, tensor({6.0}, float64)));

  const Gradients limited = clip_by_value(gradients, -1, 8);
  CHECK(same(limited[dense], tensor({3.0, -1.0}, float16)));
  CHECK(same(limited.at(table).sparse().values, tensor({8.0}, float64)));
  CHECK(same(clip_by_value(gradients, 1, 8)[table], {1, 1, 8}));

  CHECK_ERROR(ValueError, clip_by_value(gradients, 1, -1), "clip_by_value", "[1, -1]");
  CHECK_ERROR(ValueError, clip_by_norm(gradients, 0), "clip_by_norm", "positive");
  CHECK_ERROR(ValueError, clip_by_global_norm(gradients, not_a_number), "clip_by_global_norm", "nan");
}

TEST_CASE("the global norm at its edges", "[optim]") {
  const Variable a(zeros({2}));
  const Variable b(zeros({2}, float16));
  const auto clipped = [&](double of_a, double of_b) {
    Gradients gradients = gradient_of(a, full({2}, of_a));
    gradients.add(b, full({2}, of_b, float16));
    return clip_by_global_norm(gradients, 2).gradients;
  };
  CHECK(same(clipped(0, 0)[a], {0, 0}));
  CHECK(same(clipped(60000, 60000)[b], {1, 1}));  // the norm is beyond float16
  CHECK(near(square(clipped(1e30, 0)[a]), full({2}, 2.0), 1e-6));
  CHECK(same(clipped(infinity, 1)[b], {not_a_number, not_a_number}));
  CHECK(same(clipped(1, not_a_number)[a], {not_a_number, not_a_number}));
  CHECK(global_norm(Gradients()).item<double>() == 0);
  CHECK(clip_by_global_norm(gradient_of(a, zeros({0}, int64), zeros({0})), 1).norm.item<double>() == 0);
}

TEST_CASE("an accumulator sums in float32, keeps sparse sums sparse, and is checkpointed", "[optim]") {
  const TemporaryDirectory directory;
  const Variable half(zeros({}, float16));
  const Variable table(zeros({3}));
  const Variable idle(zeros({}));
  optim::GradientAccumulator first({half, table, idle});
  CHECK_ERROR(GradientError, first.mean(), "GradientAccumulator", "no gradients");
  Gradients batch = gradient_of(table, tensor({2, 0}), tensor({1.0, 4.0}, float32));
  batch.add(half, tensor(40000, float16));
  for (int i = 0; i < 3; ++i) first.add(batch);
  Checkpoint{{"sums", first}}.write(directory / "state");

  optim::GradientAccumulator second({half, table, idle});
  second.add(gradient_of(idle, ones({})));
  Checkpoint{{"sums", second}}.restore(directory / "state").assert_consumed();
  second.add(gradient_of(table, tensor({1}), tensor({8.0}, float32)));
  CHECK(second.count() == 4);
  CHECK(same(second.mean()[half], tensor(30000, float16)));
  CHECK(same(second.mean().at(table).sparse().values, {3.0, 2.0, 0.75}));
  CHECK_FALSE(second.sum().contains(idle));

  const Gradients dense = gradient_of(table, ones({3}));
  for (const Gradients& more : {dense, batch, dense}) second.add(more);
  CHECK(same(second.sum()[table], {18, 10, 6}));
  CHECK(same(dense[table], {1, 1, 1}));
  second.reset();
  second.add(dense);
  CHECK(same(second.mean()[table], {1, 1, 1}));
  CHECK_ERROR(GradientError, second.add(Gradients()), "GradientAccumulator", "none of its 3");
}

TEST_CASE("an accumulator refuses the stored sums of other variables", "[optim]") {
  const bool is_sparse = GENERATE(false, true);
  const TemporaryDirectory directory;
  const Variable narrow(zeros({2, 1}));
  optim::GradientAccumulator saved({narrow});
  saved.add(is_sparse ? gradient_of(narrow, tensor({1}), ones({1, 1})) : gradient_of(narrow, ones({2, 1})));
  Checkpoint{{"sums", saved}}.write(directory / "state");

  for (const Tensor& value : {ones({2, 3}), ones({2, 1}, float64), ones({})}) {
    const Variable other(value);
    optim::GradientAccumulator sums({other});
    for (int i = 0; i < 2; ++i) sums.add(gradient_of(other, value));
    Checkpoint checkpoint{{"sums", sums}};
    CHECK_ERROR(ShapeError, checkpoint.restore(directory / "state"), "GradientAccumulator", "variable 0");
    CHECK(sums.count() == 2);
    CHECK(same(sums.mean()[other], value));
  }
}

TEST_CASE("a moving average starts from the weights, stands in for them, and is checkpointed", "[optim]") {
  const TemporaryDirectory directory;
  Variable weight(tensor(1.0, bfloat16));
  optim::MovingAverage first({weight}, {.decay = 0.75});
  CHECK(first.average(weight).item<double>() == 1);
  for (const double value : {8, 16}) {
    weight.assign(tensor(value, bfloat16));
    first.update();
  }
  Checkpoint{{"weight", weight}, {"average", first}}.write(directory / "state");

  optim::MovingAverage second({weight}, {.decay = 0.75});
  Checkpoint{{"weight", weight}, {"average", second}}.restore(directory / "state").assert_consumed();
  second.update();
  CHECK(same(second.average(weight), tensor(11.5, bfloat16)));
  {
    const optim::UseAverages scope(second);
    CHECK(weight.item<double>() == 11.5);
  }
  CHECK(weight.item<double>() == 16);
  second.assign_averages();
  CHECK(weight.item<double>() == 11.5);
  CHECK_ERROR(ValueError, second.average(Variable(zeros({3}))), "MovingAverage", "[3]");
  CHECK_ERROR(ValueError, optim::MovingAverage({weight}, {.decay = 1}), "MovingAverage", "decay");

  Variable x(zeros({}, float64));
  optim::MovingAverage warming({x}, {.warm_up = true});
  warming.update();
  x.assign(tensor(11.0, float64));
  warming.update();
  CHECK(warming.average(x).item<double>() == Approx(9));
}
