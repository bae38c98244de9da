#include "reel/random.hpp"

#include <numeric>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/core/kernels/sampling.hpp"
#include "lib/core/op.hpp"
#include "ops/functors/philox.hpp"
#include "ops/random/generator.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::random {

using namespace detail;

namespace {

struct Draw {
  Distribution distribution;
  State state;
  std::int64_t count;
  DType dtype;
};

Spec describe_draw(const Call& call, std::size_t /*output*/) {
  const auto& draw = call.attributes.as<Draw>();
  return {{draw.count}, draw.dtype};
}

void compute_draw(Call& call, const Spec& spec) {
  const auto& draw = call.attributes.as<Draw>();
  const TensorImpl& result = call.allocate(spec);
  if (result.size != 0) call.backend().sampling().random(draw.distribution, result, draw.state);
}

/// Fisher and Yates's shuffle, on the host.
void compute_permutation(Call& call, const Spec& spec) {
  const State state = call.attributes.as<Draw>().state;
  const auto count = static_cast<std::uint64_t>(spec.shape[0]);
  auto* order = call.allocate(spec).as<std::int64_t>();
  std::iota(order, order + count, std::int64_t{0});
  for (std::uint64_t i = 0; i < count; ++i) {
    const functor::PhiloxBlock block = functor::philox(state.seed, state.stream, state.position + i);
    std::swap(order[i], order[i + functor::draw_below(block, count - i)]);
  }
}

constinit const Op uniform_op{"random::uniform", describe_draw, compute_draw};
constinit const Op normal_op{"random::normal", describe_draw, compute_draw};
constinit const Op integers_op{"random::integers", describe_draw, compute_draw};
constinit const Op permutation_op{"random::permutation", describe_draw, compute_permutation};

Tensor draw(const Op& op, Generator& state, const Distribution& distribution, const Shape& shape,
            DType dtype) {
  const std::int64_t count = count_elements(op.name, shape);
  Tensor values;
  draw_from(state, op.name, count, divide_up(count, draws_per_block(dtype)), [&](State start) {
    values =
        reshape(run_on(default_device(), op, Attributes::of(Draw{distribution, start, count, dtype})), shape);
  });
  return values;
}

Tensor draw_floating(const Op& op, Generator& state, Distribution::Kind kind, const Shape& shape,
                     std::optional<DType> asked) {
  const DType dtype = asked.value_or(default_dtype());
  if (!is_floating(dtype)) fail<DTypeError>(op.name, "the dtype must be floating, not {}", dtype);
  return draw(op, state, {.kind = kind}, shape, dtype);
}

}  // namespace

Tensor Generator::uniform(const Shape& shape, std::optional<DType> dtype) {
  return draw_floating(uniform_op, *this, Distribution::Kind::uniform, shape, dtype);
}

Tensor Generator::normal(const Shape& shape, std::optional<DType> dtype) {
  return draw_floating(normal_op, *this, Distribution::Kind::normal, shape, dtype);
}

Tensor Generator::integers(std::int64_t low, std::int64_t high, const Shape& shape) {
  if (low >= high) fail<ValueError>(integers_op.name, "no integer is at least {} and below {}", low, high);
  return draw(integers_op, *this, {Distribution::Kind::integers, low, high}, shape, int64);
}

Tensor Generator::permutation(std::int64_t count) { return draw(permutation_op, *this, {}, {count}, int64); }

Tensor uniform(const Shape& shape, std::optional<DType> dtype) {
  return global_generator().uniform(shape, dtype);
}

Tensor normal(const Shape& shape, std::optional<DType> dtype) {
  return global_generator().normal(shape, dtype);
}

Tensor integers(std::int64_t low, std::int64_t high, const Shape& shape) {
  return global_generator().integers(low, high, shape);
}

Tensor permutation(std::int64_t count) { return global_generator().permutation(count); }

}  // namespace reel::random
