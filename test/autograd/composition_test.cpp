// Random programs, differentiated: neither the reuse of buffers nor an observer may change a bit.
#include <array>
#include <complex>
#include <random>
#include <utility>

#include "reel/autograd/check_gradients.hpp"
#include "reel/autograd/nan_finder.hpp"
#include "reel/autograd/profiler.hpp"
#include "reel/autograd/recompute.hpp"
#include "reel/ops/indexing.hpp"
#include "test/support/testing.hpp"

namespace {

/// Each keeps a square shape, is smooth, and lets nothing grow fast.
using Operation = Tensor (*)(Tensor a, Tensor b);
#define OPERATION(...) [](Tensor a, [[maybe_unused]] Tensor b) -> Tensor { return __VA_ARGS__; }

Tensor bounded(Tensor x) { return is_complex(x.dtype()) ? x / (1 + real(x * conj(x))) : tanh(std::move(x)); }

const std::vector<Operation> operations{
    OPERATION(-std::move(a)),
    OPERATION(bounded(std::move(a))),
    OPERATION(exp(bounded(std::move(a)))),
    OPERATION(conj(std::move(a)) * 0.75),
    OPERATION(sigmoid(real(std::move(a))) - std::move(b)),
    OPERATION(softmax(real(std::move(a))) * std::move(b)),
    OPERATION(std::move(a) + std::move(b)),
    OPERATION(std::move(a) - std::move(b)),
    OPERATION(std::move(a) * bounded(std::move(b))),
    OPERATION(std::move(a) / (2 + bounded(std::move(b)))),
    OPERATION(std::move(a += std::move(b))),
    OPERATION(std::move(a += transpose(a))),
    OPERATION(std::move(a *= bounded(a))),
    OPERATION(std::move(a -= b(0))),
    OPERATION(std::move(a) + mean(b, 1, true)),
    OPERATION(where(arange(b.shape(0)) == 1, std::move(a), Tensor(b))),
    OPERATION(matmul(a, bounded(std::move(b))) / a.shape(0)),
    OPERATION(transpose(std::move(a))),
    OPERATION(a(Slice({}, {}, -1))),
    OPERATION(broadcast_to(a(colon, Slice(1, 2)), b.shape())),
    OPERATION(reshape(flatten(std::move(a)), b.shape())),
    OPERATION(contiguous(std::move(a))),
    OPERATION(concat({a(Slice(1, {})), b(Slice(0, 1))})),
    OPERATION(stack(unstack(a), 1)),
    OPERATION(take(a, arange(a.shape(0)) * 0 + 1, 1)),
    OPERATION(index_set(std::move(a), 0, b(1))),
    OPERATION(index_set(std::move(a), {colon, tensor({2, 2})}, b(colon, Slice(0, 2)))),
    OPERATION(index_add(std::move(a), tensor({1, 0, 1}), b(Slice(0, 3)))),
    // NOLINTNEXTLINE(bugprone-use-after-move): an update takes its target only once it has its values
    OPERATION(index_add(std::move(a), Slice(1, {}), a(Slice(0, -1)))),
};

/// Runs the program that the seed draws, on a few registers. With `kept`, every tensor has a second holder,
/// so no op finds an argument that it may overwrite.
Tensor run_program(unsigned seed, const TensorList& xs, const Variable& weight, TensorList* kept) {
  std::mt19937 engine(seed);
  const auto draw = [&](std::size_t count) { return engine() % count; };
  TensorList registers{xs[0], xs[1] * 1, xs[0] - xs[1], weight};
  for (int step = 0; step < 14; ++step) {
    if (kept != nullptr) kept->insert(kept->end(), registers.begin(), registers.end());
    const Operation operation = operations[draw(operations.size())];
    const std::size_t first = draw(registers.size());
    const std::size_t second = draw(registers.size());
    const bool moves_first = draw(4) != 0;
    const bool moves_second = draw(3) == 0 && second != first;
    Tensor b = moves_second ? std::exchange(registers[second], weight) : registers[second];
    Tensor a = moves_first ? std::move(registers[first]) : registers[first];
    registers[moves_first ? first : draw(registers.size())] = operation(std::move(a), std::move(b));
  }
  return bounded(registers[0] + registers[1]) * bounded(registers[2] - registers[3]);
}

Tensor drawn(std::int64_t side, DType dtype, unsigned seed) {
  const Tensor values = sample({side, side}, float64, seed);
  return (is_complex(dtype) ? values + transpose(values) * std::complex(0.0, 0.5) : values).to(dtype);
}

/// The value, the gradients, and the gradients of a function of those.
TensorList differentiate_twice(unsigned seed, std::int64_t side, DType dtype, TensorList* kept) {
  const TensorList xs{drawn(side, dtype, seed), transpose(drawn(side, dtype, seed + 1))};
  const Variable weight(drawn(side, dtype, seed + 2));
  GradientTape outer;
  GradientTape inner({.persistent = kept != nullptr});
  for (GradientTape* tape : {&outer, &inner}) {
    for (const Tensor& x : xs) tape->watch(x);
  }
  TensorList all{run_program(seed, xs, weight, kept)};
  const GradientOptions options{.output_gradient = drawn(side, dtype, seed + 3),
                                .unconnected = Unconnected::zeros};
  const TensorList first = inner.gradient(all[0], xs, options);
  all.insert(all.end(), first.begin(), first.end());
  all.push_back(outer.gradient(first[0] * first[1] + all[0], weight, options));
  all.insert(all.end(), {xs[0], xs[1], weight});
  return all;
}

}  // namespace

TEST_CASE("reusing buffers changes no result and no gradient", "[composition]") {
  constexpr std::array dtypes{float32, float64, complex64, bfloat16};
  for (unsigned seed = 0; seed < 200; ++seed) {
    const DType dtype = dtypes[seed % dtypes.size()];
    const std::int64_t side = seed % 5 == 0 ? 21 : 3;  // elements apart from their header, and within it
    TensorList kept;
    const TensorList expected = [&] {
      const NanFinder forbids_reuse({.throws = true});  // of an operation's temporaries too
      return differentiate_twice(seed, side, dtype, &kept);
    }();
    dirty_allocator();
    const TensorList actual = differentiate_twice(seed, side, dtype, nullptr);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CAPTURE(seed, i);
      REQUIRE(same(actual[i], expected[i]));
    }
    CAPTURE(seed);
    const Variable weight(actual.back());
    REQUIRE(same(run_program(seed, {actual[4], actual[5]}, weight, nullptr), expected[0]));  // with no tape
    REQUIRE(same(actual[4], drawn(side, dtype, seed)));
    REQUIRE(same(weight, drawn(side, dtype, seed + 2)));
  }
}

TEST_CASE("observers change no result and no gradient", "[composition]") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const TensorList expected = differentiate_twice(seed, 3, float32, nullptr);
    const Profiler profiler;
    const NanFinder finder({.infinities = true});
    const TensorList actual = differentiate_twice(seed, 3, float32, nullptr);
    CAPTURE(seed);
    for (std::size_t i = 0; i < expected.size(); ++i) REQUIRE(same(actual[i], expected[i]));
  }
}

TEST_CASE("the gradients of random programs agree with differences", "[composition]") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const DType dtype = seed % 4 == 0 ? complex128 : float64;
    const Variable a(drawn(3, dtype, seed));
    const Variable b(drawn(3, dtype, seed + 1));
    const Variable weight(drawn(3, dtype, seed + 2));
    const MultiFunction<Tensor> program = [&](const TensorList& xs) {
      return run_program(seed, xs, weight, nullptr);
    };
    const MultiFunction<Tensor> f = seed % 3 == 0 ? recompute(program) : program;
    CAPTURE(seed);
    CHECK(check_gradients([&] { return f(a, b); }, {a, b, weight}, {.order = seed % 5 < 2 ? 2 : 1}));
  }
}
