// The paths through the update kernels, and the rules at their edges.
#include <array>
#include <cmath>
#include <complex>
#include <reel/ops/indexing.hpp>

#include "test/optim/support.hpp"
#include "test/support/files.hpp"

namespace {

/// The weight after a dense step and two sparse ones. `draw(rows, seed)` gives that many rows.
template <class Draw>
Tensor after_steps(const Setting& setting, std::int64_t rows, const Tensor& indices, const Draw& draw) {
  const Variable weight(draw(rows, 1));
  const auto optimizer = setting.make(weight);
  optimizer->apply(gradient_of(weight, draw(rows, 2)));
  optimizer->apply(gradient_of(weight, indices, draw(indices.size(), 3)));
  optimizer->apply(gradient_of(weight, rows - 1 - indices, draw(indices.size(), 4)));
  return weight;
}

template <class Kind, class Options>
Tensor after_constant_gradient(const Tensor& start, const Tensor& gradient, int steps,
                               const Options& options) {
  const Variable weight(start);
  Kind optimizer({weight}, options);
  for (int step = 0; step < steps; ++step) optimizer.apply(gradient_of(weight, gradient));
  return weight;
}

}  // namespace

TEST_CASE("an element's update depends on neither the rows' width nor the threads", "[optim][kernels]") {
  const DType dtype = GENERATE(float64, float32, bfloat16);
  for (const Setting& setting : settings()) {
    // Rows that are gathered, that take a call each, and that several tasks share.
    for (const auto& size : {std::array{4000, 7}, {300, 75}, {4, 9001}}) {
      const Tensor indices = arange(size[0] * 3 / 4) * 7 % size[0];
      const auto column = [&](std::int64_t rows, int seed) {
        return sin(arange(rows, float64) * seed + seed)(ellipsis, newaxis).to(dtype);
      };
      const Tensor expected = [&] {
        const ThreadCount one(1);
        return after_steps(setting, size[0], indices, column);
      }();
      const ThreadCount several(3);
      const Tensor wide = after_steps(setting, size[0], indices, [&](std::int64_t rows, int seed) {
        return broadcast_to(column(rows, seed), {rows, size[1]});
      });
      CAPTURE(setting.name, dtype, size[1]);
      CHECK(static_cast<bool>(all(wide == expected)));
    }
  }
}

TEST_CASE("each column of a row gets its own gradient", "[optim][kernels]") {
  const Shape shape = GENERATE(Shape{3000, 7}, Shape{300, 3, 25}, Shape{4, 9001});
  const DType dtype = GENERATE(float32, float16);
  const Tensor indices = arange(shape[0] / 2) * 7 % shape[0];
  const Tensor values = take(sample(shape, dtype, 2), indices);
  const Variable sparse(sample(shape, dtype));
  const Variable dense(sample(shape, dtype));
  // A first step moves only the listed rows, whichever rows it visits.
  for (const optim::AdamOptions& options : {optim::AdamOptions{.learning_rate = 0.1, .epsilon = 1},
                                            {.learning_rate = 0.1, .epsilon = 1, .nesterov = true},
                                            {.learning_rate = 0.1, .epsilon = 1, .lazy = true}}) {
    const Gradients gradients = gradient_of(sparse, indices, values);
    optim::Adam({sparse}, options).apply(gradients);
    optim::Adam({dense}, options).apply(gradient_of(dense, gradients[sparse]));
    CHECK(static_cast<bool>(all(sparse.value() == dense.value())));
  }
}

TEST_CASE("a complex number is updated as two real ones", "[optim][kernels]") {
  const auto pairs = [](std::int64_t rows, int seed) { return sample({rows, 2}, float64, seed); };
  const auto joined = [](const Tensor& x) {
    return x(ellipsis, 0) + x(ellipsis, 1) * std::complex(0.0, 1.0);
  };
  const Tensor indices = tensor({4, 1, 4});
  for (const Setting& setting : settings()) {
    CAPTURE(setting.name);
    CHECK(same(after_steps(setting, 6, indices,
                           [&](std::int64_t rows, int seed) { return joined(pairs(rows, seed)); }),
               joined(after_steps(setting, 6, indices, pairs))));
  }
}

TEST_CASE("a 16-bit weight is updated in float32, and rounded once a step", "[optim][kernels]") {
  const DType dtype = GENERATE(float16, bfloat16);
  for (const Setting& setting : settings()) {
    const Variable half(sample({600}, dtype));
    Variable wide(half.value().to(float32));
    const auto of_half = setting.make(half);
    const auto of_wide = setting.make(wide);
    for (unsigned step = 0; step < 3; ++step) {
      const Tensor gradient = sample({600}, dtype, step + 2);
      of_half->apply(gradient_of(half, gradient));
      of_wide->apply(gradient_of(wide, gradient.to(float32)));
      wide.assign(wide.value().to(dtype).to(float32));
    }
    CAPTURE(setting.name, dtype);
    CHECK(static_cast<bool>(all(half.value() == wide.value())));
  }
}

TEST_CASE("each optimizer works in place, spares a snapshot, and takes empty variables", "[optim]") {
  for (const Setting& setting : settings()) {
    CAPTURE(setting.name);
    const Variable weight(sample({5, 2}));
    const Variable twin(sample({5, 2}));
    const auto optimizer = setting.make(weight);
    const auto of_twin = setting.make(twin);
    const void* buffer = twin.value().bytes();
    for (const bool is_sparse : {false, true}) {
      const Tensor snapshot = weight;
      const std::vector<double> before = snapshot.to_vector<double>();
      const auto gradient = [&](const Variable& x) {
        return is_sparse ? gradient_of(x, tensor({3}), ones({1, 2}, float64)) : gradient_of(x, ones_like(x));
      };
      optimizer->apply(gradient(weight));
      of_twin->apply(gradient(twin));
      CHECK(snapshot.to_vector<double>() == before);
      CHECK(same(weight, twin));
    }
    CHECK(twin.value().bytes() == buffer);

    for (const Shape& shape : {Shape{0, 2}, Shape{2, 0}}) {
      const Variable nothing(zeros(shape));
      const auto idle = setting.make(nothing);
      idle->apply(gradient_of(nothing, zeros(shape)));
      idle->apply(gradient_of(nothing, arange(shape[0]), zeros(shape)));
      CHECK(idle->steps() == 2);
    }
  }
}

TEST_CASE("a NaN in the gradient shows in the weight, and nowhere else", "[optim][kernels]") {
  for (const Setting& setting : settings()) {
    const Variable weight(ones({2}));
    setting.make(weight)->apply(gradient_of(weight, tensor({not_a_number, 1.0}, float32)));
    CAPTURE(setting.name);
    CHECK(same(isnan(weight), {true, false}));
  }
}

TEST_CASE("a lazy step takes no memory for the other rows, and one with no rows changes nothing", "[optim]") {
  const Variable table(ones({200'000, 2}));
  optim::Ftrl ftrl({table});
  optim::AdaMax adamax({table});
  optim::Adam adam({table}, {.lazy = true});
  for (optim::Optimizer* optimizer : std::array<optim::Optimizer*, 3>{&ftrl, &adamax, &adam}) {
    reset_peak_memory();
    const MemoryStats before = memory_stats();
    optimizer->minimize([&] { return sum(take(table, tensor({5, 199'999, 5}))); });
    CHECK(memory_stats().peak_bytes_in_use < before.bytes_in_use + 100'000);
    CHECK(count_nonzero(table.value() != 1).item<int>() == 4);

    const Tensor snapshot = table;
    optimizer->apply(gradient_of(table, zeros({0}, int64), zeros({0, 2})));
    CHECK(static_cast<bool>(all(table.value() == snapshot)));
    CHECK(optimizer->steps() == 2);
  }
}

TEST_CASE("a row listed twice is merged before it is squared", "[optim]") {
  const TemporaryDirectory directory;
  const Variable weight(zeros({2}));
  optim::Adagrad adagrad({weight});
  adagrad.apply(gradient_of(weight, tensor({1, 1}), tensor({1.0, 3.0}, float32)));
  Checkpoint{{"weight", weight}, {"adagrad", adagrad}}.write(directory / "state");
  CHECK(same(load_safetensors(directory / "state").at("weight@adagrad.accumulator"), {0, 16}));
}

TEST_CASE("with an epsilon of 0, a square that underflows gives no larger a step", "[optim][kernels]") {
  for (const auto& [dtype, tiny] : {std::pair{float32, 1e-25}, {float64, 1e-170}}) {
    const Tensor start = ones({3}, dtype);
    const Tensor gradient = tensor({0.0, tiny, 1.0}, dtype);
    const Tensor expected = tensor({1.0, 1.0, 0.5}, dtype);
    CHECK(near(after_constant_gradient<optim::Adam>(start, gradient, 1,
                                                    optim::AdamOptions{.learning_rate = 0.5, .epsilon = 0}),
               expected, 1e-5));
    CHECK(near(after_constant_gradient<optim::Adagrad>(
                   start, gradient, 1, optim::AdagradOptions{.learning_rate = 0.5, .epsilon = 0}),
               expected, 1e-5));
    CHECK(near(after_constant_gradient<optim::RmsProp>(
                   start, gradient, 1, optim::RmsPropOptions{.learning_rate = 0.5, .decay = 0, .epsilon = 0}),
               expected, 1e-5));
  }
}

TEST_CASE("moments that get only zeros end at zero, not among the subnormal numbers", "[optim][kernels]") {
  const TemporaryDirectory directory;
  const Variable weight(zeros({1}));
  optim::Adam adam({weight}, {.beta2 = 0.9});
  for (int step = 0; step < 300; ++step) adam.apply(gradient_of(weight, full({1}, step == 0 ? 1e-30 : 0.0)));
  Checkpoint{{"weight", weight}, {"adam", adam}}.write(directory / "state");
  CHECK(same(load_safetensors(directory / "state").at("weight@adam.m"), zeros({1})));
}

TEST_CASE("FTRL gives the worked numbers", "[optim][kernels]") {
  using optim::Ftrl, optim::FtrlOptions;
  const Tensor gradient = tensor({0.1, 0.2, 0.01, 0.02}, float64);
  const Tensor start = zeros({4}, float64);
  const Tensor adagrad = tensor({-4.178990, -6.569127, -0.473632, -0.943053}, float64);
  CHECK(near(after_constant_gradient<Ftrl>(start, gradient, 5, FtrlOptions{.learning_rate = 3}), adagrad,
             5e-7));
  CHECK(near(after_constant_gradient<Ftrl>(start, gradient, 5,
                                           FtrlOptions{.learning_rate = 3, .learning_rate_power = 0}),
             tensor({-1.5, -3.0, -0.15, -0.3}, float64), 1e-15));
  CHECK(near(after_constant_gradient<Ftrl>(tensor({1.0, 2.0}, float64), gradient(Slice(0, 2)), 10,
                                           FtrlOptions{.learning_rate = 3, .l1 = 0.001, .l2 = 2}),
             tensor({-0.24059935, -0.46829352}, float64), 1e-7));

  const Variable table(zeros({2, 4}, float64));
  Ftrl ftrl({table}, {.learning_rate = 3});
  for (int step = 0; step < 5; ++step) ftrl.apply(gradient_of(table, tensor({1}), gradient(newaxis)));
  CHECK(near(table, stack({start, adagrad}), 5e-7));
}

TEST_CASE("FTRL zeroes preset weights, unless it starts warm", "[optim][kernels]") {
  using optim::Ftrl, optim::FtrlOptions;
  const double accumulator = GENERATE(0.0, 0.1);
  const Tensor start = tensor({1.5, -2.0, 0.0}, float64);
  const Tensor still = zeros_like(start);
  CHECK(same(after_constant_gradient<Ftrl>(start, still, 1, FtrlOptions{.initial_accumulator = accumulator}),
             still));
  for (const double penalty : {0.0, 0.5}) {
    for (const double l1 : {0.0, 0.3}) {
      const FtrlOptions warm{
          .initial_accumulator = accumulator, .l1 = l1, .l2 = penalty, .beta = penalty, .warm_start = true};
      CHECK(near(after_constant_gradient<Ftrl>(start, still, 3, warm), start, 1e-15));
    }
  }
  CHECK(static_cast<bool>(all(isfinite(after_constant_gradient<Ftrl>(
      start, still, 2, FtrlOptions{.initial_accumulator = accumulator, .l2_shrinkage = 1})))));

  // Warm and without penalties it is Adagrad from any weights.
  const Tensor gradient = tensor({0.3, 0.1, -1.0}, float64);
  CHECK(
      near(after_constant_gradient<Ftrl>(
               start, gradient, 4,
               FtrlOptions{.learning_rate = 0.5, .initial_accumulator = accumulator, .warm_start = true}),
           after_constant_gradient<optim::Adagrad>(
               start, gradient, 4,
               optim::AdagradOptions{.learning_rate = 0.5, .initial_accumulator = accumulator, .epsilon = 0}),
           1e-14));
}

TEST_CASE("the optimizers refuse bad settings", "[optim]") {
  const Variable weight(ones({2}));
  CHECK_ERROR(ValueError, optim::Adam({weight}, {.weight_decay = -1}), "Adam", "weight_decay", "-1");
  CHECK_ERROR(ValueError, optim::AdaMax({weight}, {.beta2 = 1}), "AdaMax", "beta2");
  CHECK_ERROR(ValueError, optim::Nadam({weight}, {.psi = infinity}), "Nadam", "psi");
  CHECK_ERROR(ValueError, optim::Ftrl({weight}, {.learning_rate = 0}), "Ftrl", "learning rate", "positive");
  CHECK_ERROR(ValueError, optim::Ftrl({weight}, {.learning_rate_power = 0.5}), "Ftrl", "learning_rate_power");
  CHECK_ERROR(ValueError, optim::Ftrl({weight}, {.l1 = not_a_number}), "Ftrl", "l1");
  CHECK_ERROR(ValueError, optim::Sgd({weight}, {.nesterov = true}), "Sgd", "momentum");
  CHECK_ERROR(ValueError, optim::Adagrad({weight}, {.initial_accumulator = -1}), "Adagrad",
              "initial_accumulator");
  CHECK_ERROR(ValueError, optim::RmsProp({weight}, {.decay = 1}), "RmsProp", "decay");

  optim::Ftrl ftrl({weight}, {.learning_rate = optim::warm_up(1, 5)});
  CHECK_ERROR(ValueError, ftrl.apply(gradient_of(weight, ones({2}))), "Ftrl", "positive");
  CHECK(ftrl.steps() == 0);
  CHECK(same(weight, {1, 1}));
}
