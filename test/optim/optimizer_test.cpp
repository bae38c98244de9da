#include <cmath>
#include <limits>

#include "test/optim/support.hpp"
#include "test/support/files.hpp"

namespace {

/// The optimizer of docs/optimizers.md.
class Momentum : public optim::Optimizer {
 public:
  Momentum(std::vector<Variable> variables, optim::Schedule rate, double decay)
      : Optimizer(std::move(variables), std::move(rate), "Momentum"), decay_(decay) {}

 private:
  void update(const Update& update) override {
    Variable& velocity = velocities_[update.index];
    velocity.assign(velocity * decay_ + update.gradient);
    update.weight.assign_sub((velocity * update.learning_rate).to(update.weight.dtype()));
  }

  double decay_;
  std::vector<Variable> velocities_ = add_slots("velocity");
};

}  // namespace

TEST_CASE("Adam follows its formula, with either placement of epsilon", "[optim]") {
  const bool paper = GENERATE(false, true);
  constexpr double beta1 = 0.8;
  constexpr double beta2 = 0.95;
  constexpr double epsilon = 0.1;  // large, so that the placements differ
  const auto rate = [](std::int64_t step) { return 0.5 / static_cast<double>(step + 1); };

  std::vector<double> w = sample({19}).to_vector<double>();
  std::vector<double> m(w.size());
  std::vector<double> v(w.size());
  const Variable weight(from_vector(w));
  optim::AdamOptions options{.learning_rate = rate, .beta1 = beta1, .beta2 = beta2, .epsilon = epsilon};
  if (paper) options.epsilon_placement = optim::EpsilonPlacement::paper;
  optim::Adam adam({weight}, options);

  for (int t = 1; t <= 6; ++t) {
    const std::vector<double> g = sample({19}, float64, t + 1).to_vector<double>();
    adam.apply(gradient_of(weight, from_vector(g)));
    const double c1 = 1 - std::pow(beta1, t);
    const double c2 = 1 - std::pow(beta2, t);
    for (std::size_t i = 0; i < w.size(); ++i) {
      m[i] = beta1 * m[i] + (1 - beta1) * g[i];
      v[i] = beta2 * v[i] + (1 - beta2) * g[i] * g[i];
      w[i] -= rate(t - 1) * (paper ? m[i] / c1 / (std::sqrt(v[i] / c2) + epsilon)
                                   : std::sqrt(c2) / c1 * m[i] / (std::sqrt(v[i]) + epsilon));
    }
    CHECK(near(weight, from_vector(w), 1e-14));
  }
}

TEST_CASE("a step counts once, and updates each of its own variables once", "[optim]") {
  const Variable a(zeros({}, float64));
  const Variable b(zeros({}, float64));
  const Variable idle(zeros({}, float64));
  const Variable foreign(zeros({}, float64));
  optim::Adam adam({a, b, a, idle}, {.learning_rate = 0.1, .beta1 = 0, .beta2 = 0, .epsilon = 0});
  CHECK(adam.variables().size() == 3);
  for (int step = 0; step < 3; ++step) adam.minimize([&] { return -(a + b + foreign); });
  CHECK(adam.steps() == 3);
  CHECK(a.item<double>() == Approx(0.3));
  CHECK(b.item<double>() == Approx(0.3));
  CHECK(idle.item<double>() == 0);
  CHECK(foreign.item<double>() == 0);
}

TEST_CASE("Adam keeps float32 moments for 16-bit weights", "[optim]") {
  const DType dtype = GENERATE(float16, bfloat16);
  const Variable weight(ones({3}, dtype));
  optim::Adam adam({weight}, {.learning_rate = 0.25, .epsilon = 0});
  // In float16 the second moment, 1e-11, would be 0.
  adam.apply(gradient_of(weight, full({3}, 1e-4, dtype)));
  CHECK(same(weight.value(), full({3}, 0.75, dtype)));
}

TEST_CASE("a steady step takes no memory and moves no weight, but spares a snapshot", "[optim]") {
  const Variable weight(ones({100'000}));
  optim::Adam adam({weight});
  const Gradients gradients = gradient_of(weight, ones({100'000}));
  adam.apply(gradients);

  const void* address = weight.value().bytes();
  reset_peak_memory();
  const MemoryStats before = memory_stats();
  for (int step = 0; step < 5; ++step) adam.apply(gradients);
  CHECK(memory_stats().system_allocations == before.system_allocations);
  CHECK(memory_stats().peak_bytes_in_use == before.bytes_in_use);
  CHECK(weight.value().bytes() == address);

  const Tensor snapshot = weight;
  const auto first = snapshot(0).item<float>();
  adam.apply(gradients);
  CHECK(snapshot(0).item<float>() == first);
  CHECK(weight(0).item<float>() < first);
}

TEST_CASE("an optimizer refuses bad input before it changes anything", "[optim]") {
  const Variable weight(ones({2}));
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_ERROR(ValueError, optim::Adam(std::vector<Variable>()), "Adam", "no variables");
  CHECK_ERROR(DTypeError, optim::Adam({Variable(ones({2}, int32))}), "Adam", "int32");
  CHECK_ERROR(ValueError, optim::Adam({weight}, {.learning_rate = -1}), "learning rate", "-1");
  CHECK_ERROR(ValueError, optim::Adam({weight}, {.beta1 = 1}), "beta1");
  CHECK_ERROR(ValueError, optim::Adam({weight}, {.beta2 = nan}), "beta2");
  CHECK_ERROR(ValueError, optim::Adam({weight}, {.epsilon = -1}), "epsilon");

  optim::Adam adam({weight}, {.learning_rate = [&](std::int64_t) { return nan; }});
  CHECK_ERROR(ValueError, adam.apply(gradient_of(weight, ones({2}))), "learning rate", "nan");
  CHECK_ERROR(ValueError, adam.set_learning_rate(nan), "learning rate");
  adam.set_learning_rate(0.1);
  const Variable other(ones({2}));
  CHECK_ERROR(GradientError, adam.apply(gradient_of(other, ones({2}))), "Adam", "none of its 1 variables");
  CHECK_ERROR(GradientError, adam.minimize([&] { return sum(other); }), "");
  CHECK(adam.steps() == 0);
  CHECK(same(weight.value(), ones({2})));
}

TEST_CASE("cosine_decay falls along half a wave, and stays down", "[optim]") {
  const optim::Schedule schedule = optim::cosine_decay(3, 6, 1);
  CHECK(schedule(0) == 3);
  CHECK(schedule(2) == Approx(2.5));
  CHECK(schedule(3) == Approx(2));
  CHECK(schedule(6) == 1);
  CHECK(schedule(9) == 1);
  CHECK_ERROR(ValueError, optim::cosine_decay(1, 0), "cosine_decay", "at least 1");
  CHECK_ERROR(ValueError, optim::cosine_decay(-1, 5), "cosine_decay", "-1");
}

TEST_CASE("schedules compose, hold their last rate, and refuse bad settings", "[optim]") {
  using namespace optim;
  const Schedule warmed = warm_up(linear_decay(2, 4), 2);
  CHECK(warmed(0) == 0);
  CHECK(warmed(2) == 2);
  CHECK(warmed(3) == 1.5);
  CHECK(warm_up(3, 0)(0) == 3);
  CHECK(cosine_restarts(9, 4, {.last = 1, .peak_factor = 0.5})(8) == 3);
  CHECK(cosine_restarts(1, 1, {.period_factor = 2})(std::numeric_limits<std::int64_t>::max()) == 1);
  CHECK(one_cycle(1, 10, {.initial_divisor = 2, .final_divisor = 4})(50) == 0.125);
  for (int steps = 1; steps < 5; ++steps)
    CHECK(std::isfinite(one_cycle(1, steps, {.rising_fraction = 0.5})(0)));
  CHECK_ERROR(ValueError, piecewise_constant({3}, {1}), "piecewise_constant", "2 rates");
  CHECK_ERROR(ValueError, piecewise_constant({3, 3}, {1, 2, 3}), "piecewise_constant", "ascend");
  CHECK_ERROR(ValueError, step_decay(1, 5, 0), "step_decay", "factor");
  CHECK_ERROR(ValueError, one_cycle(1, 5, {.rising_fraction = 1}), "one_cycle", "rising_fraction");
  CHECK_ERROR(ValueError, warm_up(1, -1), "warm_up", "-1");
}

TEST_CASE("a user's optimizer takes sparse gradients, as dense ones or row by row", "[optim]") {
  struct SignDescent : optim::Optimizer {
    explicit SignDescent(const Variable& weight) : Optimizer({weight}, 0.5) {}
    void update(const Update& /*update*/) override { FAIL("the gradient was made dense"); }
    void update_rows(const RowUpdate& update) override {
      update.weight.assign_sub_rows(update.gradient.indices,
                                    sign(update.gradient.values) * update.learning_rate);
    }
  };
  const Variable weight(zeros({3}));
  const Gradients gradients = gradient_of(weight, tensor({1, 1}), tensor({1.0, 3.0}, float32));
  Momentum momentum({weight}, 1, 0.5);
  momentum.apply(gradients);
  momentum.apply(gradient_of(weight, tensor({2}), ones({1})));
  CHECK(same(weight, {0, -6, -1}));
  SignDescent(weight).apply(gradients);
  CHECK(same(weight, {0.0, -6.5, -1.0}));
}

TEST_CASE("a user's optimizer is unrecorded, and checkpointed with its assigned rate", "[optim]") {
  const TemporaryDirectory directory;
  const Variable weight(zeros({}));
  Momentum first({weight}, 1, 0.5);
  first.apply(gradient_of(weight, ones({})));
  first.set_learning_rate(2);
  Checkpoint{{"weight", weight}, {"momentum", first}}.write(directory / "state");

  const Variable resumed(zeros({}));
  Momentum second({resumed}, 1, 0.5);
  Checkpoint{{"weight", resumed}, {"momentum", second}}.restore(directory / "state").assert_consumed();
  CHECK(second.learning_rate() == 2);

  GradientTape tape;
  const Tensor x = ones({});
  tape.watch(x);
  second.apply(gradient_of(resumed, x));
  CHECK(resumed.item<double>() == -1 - 2 * 1.5);
  CHECK(tape.gradient(resumed + x, x).item<double>() == 1);

  second.set_learning_rate(optim::cosine_decay(8, 4));
  CHECK(second.learning_rate() == Approx(4));
}

TEST_CASE("Adam gives the dense result for a sparse gradient", "[optim]") {
  const Variable sparse(sample({5, 2}));
  const Variable dense(sample({5, 2}));
  optim::Adam adam({sparse, dense}, {.learning_rate = 0.1});
  for (const Tensor& ids : {tensor({1, 1, 4}), zeros({0}, int64), tensor({0, -1})}) {
    adam.minimize([&] { return sum(exp(take(sparse, ids))) + sum(exp(take(dense.value(), ids))); });
    CHECK(same(sparse, dense));
  }
  CHECK_FALSE(same(sparse, sample({5, 2})));
}

TEST_CASE("recompute notices each way of changing a variable in place", "[optim]") {
  const TemporaryDirectory directory;
  Variable weight(sample({3, 2}));
  const auto check_noticed = [&](const std::function<void()>& change) {
    const Tensor x = sample({3, 2});
    GradientTape tape;
    tape.watch(x);
    const Tensor y = recompute(Function([&](const Tensor& v) { return v * weight; }))(x);
    const void* address = weight.value().bytes();
    change();
    CHECK(weight.value().bytes() == address);
    CHECK_ERROR(GradientError, tape.gradient(sum(y), x), "recompute", "was changed");
  };
  const Tensor row = tensor({1});
  const Tensor amount = sample({1, 2});
  for (const Setting& setting : settings()) {
    CAPTURE(setting.name);
    const auto optimizer = setting.make(weight);
    check_noticed([&] { optimizer->apply(gradient_of(weight, sample({3, 2}))); });
    check_noticed([&] { optimizer->apply(gradient_of(weight, row, amount)); });
  }
  check_noticed([&] { weight.assign_add(amount); });
  check_noticed([&] { weight.assign_sub(amount); });
  check_noticed([&] { weight.assign_rows(row, amount); });
  check_noticed([&] { weight.assign_add_rows(row, amount); });
  check_noticed([&] { weight.assign_sub_rows(row, amount); });
  Checkpoint checkpoint{{"weight", weight}};
  checkpoint.write(directory / "state");
  check_noticed([&] { checkpoint.restore(directory / "state", {.spare_bytes = 0}).assert_consumed(); });
}
