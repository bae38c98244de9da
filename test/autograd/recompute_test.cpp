#include "reel/autograd/recompute.hpp"

#include <thread>
#include <utility>

#include "reel/autograd/check_gradients.hpp"
#include "test/support/testing.hpp"

TEST_CASE("recompute gives the gradients of arguments, variables and watched tensors", "[recompute]") {
  const Variable weight(sample({3, 3}));
  const Variable table(sample({5, 3}, float64, 2));
  const Variable frozen(sample({3}, float64, 3), false);
  const Tensor x = sample({2, 3}, float64, 4);
  const auto gradients = [&](bool recomputed) {
    GradientTape tape({.persistent = true});
    tape.watch(x);
    const Tensor derived = sin(x);
    int calls = 0;
    const MultiFunction<TensorList> f = [&](const Tensor& a, const Tensor& b, const Tensor& ids) {
      ++calls;
      const Tensor h = tanh(matmul(a, weight) + take(table, ids)) * b * frozen + x * derived;
      return TensorList{argmax(h), h, sum(h * a), derived, b};
    };
    const TensorList ys = (recomputed ? recompute(f) : f)(x, x, tensor({4, 4}));
    const Tensor loss = sum(ys[1] * ys[3] * ys[4]) + ys[2] + sum(weight);
    const Gradients by_variable = tape.gradient(loss);
    CHECK(calls == (recomputed ? 2 : 1));
    CHECK(by_variable.size() == 2);
    CHECK(by_variable.at(table).is_sparse());
    return TensorList{loss, by_variable[weight], by_variable[table], tape.gradient(loss, x),
                      tape.gradient(loss, derived)};
  };
  const TensorList expected = gradients(false);
  const TensorList actual = gradients(true);
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(near(actual[i], expected[i], 1e-14));
}

TEST_CASE("recompute nests, and has a second order", "[recompute]") {
  const Variable w(sample({3}));
  const Variable x(sample({3}, float64, 2));
  const auto f = [&] {
    const Function inner = recompute(
        [w, captured = cos(x)](const Tensor& v) { return sin(v * w) * captured * random::uniform({3}); });
    const Function slope = grad([inner](const Tensor& v) { return sum(inner(v)); });
    return recompute([=](const Tensor& v) { return inner(inner(v)) * random::normal({3}) + slope(v); })(x);
  };
  CHECK(check_gradients(f, {w, x}, {.order = 2}));
  const Function cube = recompute([](auto v) { return v * v * v; });
  CHECK(same(jvp(cube, tensor(2.0), tensor(10.0)).second, 120));
  CHECK(same(grad(grad(grad(cube)))(tensor(2.0)), 6));
}

TEST_CASE("recompute replays random draws and defaults, and moves no generator twice", "[recompute]") {
  const auto run = [](bool recomputed) {
    random::seed(3);
    random::Generator own(4);
    const Variable x(ones({100}, float64));
    const Function f = [&](const Tensor& v) {
      return where(random::uniform({100}) < 0.5, 0, v) * own.normal({100});
    };
    GradientTape tape;
    Tensor y;
    {
      const DTypeScope precise(float64);
      y = (recomputed ? recompute(f) : f)(x);
    }
    const Tensor between = random::uniform({2});
    const Tensor gradient = tape.gradient(sum(y), x);
    CHECK(same(gradient, y));
    return TensorList{gradient, between, random::uniform({2}), own.uniform({2})};
  };
  const TensorList expected = run(false);
  const TensorList actual = run(true);
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(same(actual[i], expected[i]));
}

TEST_CASE("nothing flows to what a recomputed function does not use", "[recompute]") {
  const Variable x(tensor(0.0));
  const Variable compared(tensor(1.0));
  const auto first = recompute([&](const Tensor& a, const Tensor& /*b*/) { return a * (compared > 0); });
  GradientTape tape({.persistent = true});
  const Tensor y = first(x * 3, sqrt(x));  // zeros for the root would give NaN
  CHECK(same(tape.gradient(y, x), 3));
  CHECK_FALSE(tape.gradient(y).contains(compared));
  CHECK_ERROR(GradientError, tape.gradient(y, compared), "does not depend");
  CHECK(same(tape.gradient(y, compared, {.unconnected = Unconnected::zeros}), 0));
}

TEST_CASE("recompute throws if the second call would differ", "[recompute]") {
  const Variable x(sample({4, 50}));
  Variable weight(tensor(2.0, float64));
  Variable other(tensor(2.0, float64));
  const auto gradient_after = [&](const Function& f, const std::function<void()>& change) {
    GradientTape tape;
    const Tensor y = recompute(f)(x);
    change();
    return tape.gradient(sum(y), x);
  };
  const Variable* chosen = &weight;
  const Function weighted = [&](const Tensor& v) { return v * *chosen; };
  CHECK(same(gradient_after(weighted, [&] { other.assign_add(ones({})); }), full({4, 50}, 2, float64)));
  CHECK_ERROR(GradientError, gradient_after(weighted, [&] { weight.assign_add(ones({})); }), "recompute",
              "was changed");
  CHECK_ERROR(GradientError, gradient_after(weighted, [&] { weight.assign(zeros({}, float64)); }),
              "was changed");
  CHECK_ERROR(GradientError, gradient_after(weighted, [&] { chosen = &other; }), "other variables");

  double factor = 1;
  CHECK_ERROR(GradientError,
              gradient_after([&](const Tensor& v) { return v * factor; }, [&] { factor = 1.001; }),
              "recompute", "other results");

  GradientTape tape;
  Tensor state = weight * 0;
  const Tensor y = recompute([&](const Tensor& v) { return v + state; })(x);
  state = zeros({}, float64);
  CHECK_ERROR(GradientError, tape.gradient(sum(y), weight), "recompute", "other tensors");
}

TEST_CASE("recompute refuses work on a joined thread, and allows variables of its own",
          "[recompute][threads]") {
  const Variable x(tensor(3.0));
  GradientTape tape({.persistent = true});
  const Tensor local = recompute([](const Tensor& v) {
    Variable count(tensor(1.0));
    count.assign_add(count);
    return v * count;
  })(x);
  CHECK(same(tape.gradient(local, x), 2));

  const Tensor joined = recompute([&](const Tensor& v) {
    Tensor elsewhere;
    std::thread([&] {
      const JoinTape join(tape);
      elsewhere = x * 2;
    }).join();
    return v * elsewhere;
  })(x);
  CHECK_ERROR(GradientError, tape.gradient(joined, x), "recompute", "one thread");
}

TEST_CASE("a tensor that a recomputed function stores does not pass for a constant", "[recompute]") {
  const Variable x(tensor(3.0));
  const Variable w(tensor(2.0));
  const Variable table(tensor({5.0}));
  TensorList varying;
  TensorList constant;
  GradientTape tape({.persistent = true});
  const Tensor closed_over = x * 1;
  const Tensor y = recompute([&](const Tensor& v) {
    const Tensor result = v * w;
    if (varying.empty()) {
      varying = {v, result, square(v), w, exp(closed_over), take(table, tensor(0))};
      constant = {ones({}), stop_gradient(v) - 2, (v > 0) * 1.0};
    } else {
      (void)(closed_over * take(table, tensor(0)));  // the same reads as the first time
    }
    return result;
  })(x);
  for (const Tensor& stored : varying) {
    CHECK_ERROR(GradientError, tape.gradient(y + stored), "recompute", "stored");
    CHECK_ERROR(GradientError, tape.gradient(y, stored, {.unconnected = Unconnected::zeros}), "recompute");
  }
  CHECK(same(tape.gradient(y * stop_gradient(varying[2]), x), 18));
  for (const Tensor& stored : constant) CHECK(same(tape.gradient(y * stored, x), 2));
}

TEST_CASE("recompute holds less memory", "[recompute][memory]") {
  constexpr std::size_t tensor_bytes = 1 << 16;
  const Variable x(zeros({tensor_bytes / 4}));
  const Function block = [](Tensor h) {
    for (int layer = 0; layer < 8; ++layer) h = tanh(std::move(h) + 0.5);
    return h;
  };
  const auto tensors_held = [&](const Function& f) {
    const std::size_t before = memory_stats().bytes_in_use;
    reset_peak_memory();
    GradientTape tape;
    Tensor h = x;
    for (int i = 0; i < 8; ++i) h = f(h);
    const Tensor loss = sum(std::exchange(h, {}));
    const std::size_t after_forward = memory_stats().bytes_in_use;
    tape.gradient(loss, x);
    return std::pair((after_forward - before) / tensor_bytes,
                     (memory_stats().peak_bytes_in_use - before) / tensor_bytes);
  };
  CHECK(tensors_held(block).first == 64);
  const auto [after_forward, peak] = tensors_held(recompute(block));
  CHECK(after_forward == 7);  // the arguments, of which the first is the variable's value
  CHECK(peak <= 7 + 8 + 2);
}
