#include "reel/random.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <unordered_map>
#include <utility>

#include "lib/core/allocator.hpp"
#include "lib/core/parallel.hpp"
#include "ops/cpu/sampling/kernels.hpp"
#include "ops/functors/gamma_slope.hpp"
#include "ops/functors/samplers.hpp"

namespace reel::cpu {
namespace {

using functor::ElementBits;
using functor::PhiloxBlock;
using Kind = Distribution::Kind;

PhiloxBlock block_at(const random::State& state, std::int64_t index) {
  return functor::philox(state.seed, state.stream, state.position + static_cast<std::uint64_t>(index));
}

/// `draw` turns a block into an array, and `finish` each entry of that, with its number, into an element.
template <class T, class Draw, class Finish>
void fill_by_blocks(const TensorImpl& result, const random::State& state, const Draw& draw,
                    const Finish& finish) {
  const std::int64_t per_block = draws_per_block(result.dtype);
  parallel_for(divide_up(result.size, per_block), grain_for(16), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t block = begin; block < end; ++block) {
      const auto draws = draw(block_at(state, block));
      const std::int64_t first = block * per_block;
      for (std::int64_t i = 0; i < std::min(std::ssize(draws), result.size - first); ++i)
        result.as<T>()[first + i] = static_cast<T>(finish(draws[i], first + i));
    }
  });
}

template <class T, class Element>
void fill_by_elements(const TensorImpl& result, const Element& element) {
  parallel_for(result.size, grain_for(64), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) result.as<T>()[i] = static_cast<T>(element(i));
  });
}

/// One call of the kernel.
struct Sampler {
  const Distribution& distribution;
  const random::State& state;
  const TensorImpl* parameters;

  double parameter(std::int64_t i) const {
    return parameters != nullptr ? parameters->as<double>()[i] : distribution.parameter;
  }
  ElementBits bits(std::int64_t i) const { return {state.seed, state.stream, i}; }
  double clamped(double value) const { return std::clamp(value, distribution.lowest, distribution.highest); }

  /// `dtype` is what the result will be rounded to.
  template <class T>
  void floats(const TensorImpl& result, DType dtype) const {
    const Distribution& d = distribution;
    const auto unchanged = [](T draw, std::int64_t /*i*/) { return draw; };
    // With no more bits than the dtype holds, nothing rounds up to 1.
    const int digits = significant_bits(d.kind == Kind::unit_uniform ? dtype : result.dtype);
    const auto fractions = [digits](const PhiloxBlock& block) {
      return functor::uniform_draws<T>(block, digits);
    };
    switch (d.kind) {
      case Kind::unit_uniform: fill_by_blocks<T>(result, state, fractions, unchanged); break;
      case Kind::uniform:
        // In halves, as the whole width may overflow.
        fill_by_blocks<T>(result, state, fractions, [&](T fraction, std::int64_t /*i*/) {
          return clamped(2 * (d.low / 2 + fraction * (d.high / 2 - d.low / 2)));
        });
        break;
      case Kind::normal:
        fill_by_blocks<T>(result, state, functor::normal_draws<T>,
                          [&](T z, std::int64_t /*i*/) { return d.mean + d.stddev * z; });
        break;
      case Kind::exponential:
        fill_by_blocks<T>(result, state, functor::exponential_draws<T>, unchanged);
        break;
      case Kind::truncated_normal:
        fill_by_elements<T>(result, [&](std::int64_t i) {
          return clamped(functor::draw_truncated_normal(d.mean, d.stddev, d.low, d.high, bits(i)));
        });
        break;
      default:
        fill_by_elements<T>(
            result, [&](std::int64_t i) { return clamped(functor::draw_gamma(parameter(i), bits(i))); });
    }
  }

  void integers(const TensorImpl& result) const {
    const auto first = static_cast<std::uint64_t>(distribution.first);
    const std::uint64_t range = static_cast<std::uint64_t>(distribution.end) - first;
    fill_by_elements<std::int64_t>(
        result, [&](std::int64_t i) { return first + functor::draw_below(block_at(state, i), range); });
  }

  /// The first steps of Fisher and Yates's shuffle. A few out of many need only the entries that moved.
  void distinct_integers(const TensorImpl& result) const {
    const std::int64_t count = distribution.end;
    auto* chosen = result.as<std::int64_t>();
    const auto shuffle = [&](const auto& entry) {
      for (std::int64_t i = 0; i < result.size; ++i) {
        const std::uint64_t ahead =
            functor::draw_below(block_at(state, i), static_cast<std::uint64_t>(count - i));
        const std::int64_t displaced = entry(i);
        chosen[i] = std::exchange(entry(i + static_cast<std::int64_t>(ahead)), displaced);
      }
    };
    if (result.size < count / 32) {
      std::unordered_map<std::int64_t, std::int64_t> moved;
      shuffle([&](std::int64_t i) -> std::int64_t& { return moved.try_emplace(i, i).first->second; });
      return;
    }
    const Scratch<std::int64_t> scratch(count == result.size ? 1 : count);
    std::int64_t* order = count == result.size ? chosen : scratch.data();
    std::iota(order, order + count, std::int64_t{0});
    shuffle([&](std::int64_t i) -> std::int64_t& { return order[i]; });
  }

  void bernoulli(const TensorImpl& result) const {
    fill_by_blocks<bool>(
        result, state, [](const PhiloxBlock& block) { return block; },
        [&](std::uint32_t word, std::int64_t i) {
          return functor::draw_bernoulli(parameter(i), word, {state.seed, state.stream + 1, i});
        });
  }

  /// The first running total above a fraction of the last: never one to which a zero weight added nothing.
  void categorical(const TensorImpl& result) const {
    const std::int64_t length = parameters->shape[-1];
    const std::int64_t rows = parameters->size / length;
    const Scratch<double> totals(parameters->size);
    parallel_for(rows, grain_for(8 * length), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin; row < end; ++row) {
        const std::span given(parameters->as<double>() + row * length, length);
        const double most = std::ranges::max(given);
        double total = 0;
        for (std::int64_t i = 0; i < length; ++i) {
          total += distribution.kind == Kind::logits ? std::exp(given[i] - most) : given[i] / most;
          totals.data()[row * length + i] = total;
        }
      }
    });
    fill_by_elements<std::int64_t>(result, [&, per_row = result.size / rows](std::int64_t i) {
      const std::span row(totals.data() + i / per_row * length, length);
      return std::ranges::upper_bound(row, bits(i).uniforms()[0] * row.back()) - row.begin();
    });
  }
};

}  // namespace

void CpuSamplingKernels::random(const Distribution& distribution, const TensorImpl& result,
                                const random::State& state, const TensorImpl* parameters) const {
  const Sampler sampler{distribution, state, parameters};
  switch (distribution.kind) {
    case Kind::integers: sampler.integers(result); break;
    case Kind::distinct_integers: sampler.distinct_integers(result); break;
    case Kind::bernoulli: sampler.bernoulli(result); break;
    case Kind::poisson:
      fill_by_elements<std::int64_t>(result, [&](std::int64_t i) {
        return functor::draw_poisson(sampler.parameter(i), sampler.bits(i));
      });
      break;
    case Kind::weights:
    case Kind::logits: sampler.categorical(result); break;
    default:
      in_compute_dtype(result, [&](const TensorImpl& target) {
        visit_float(target.dtype, [&]<class T>() { sampler.floats<T>(target, result.dtype); });
      });
  }
}

void CpuSamplingKernels::gamma_slope(const TensorImpl& result, const TensorImpl& concentrations,
                                     const TensorImpl& draws, const TensorImpl& digammas) const {
  fill_by_elements<double>(result, [&](std::int64_t i) {
    return functor::gamma_slope(concentrations.as<double>()[i], draws.as<double>()[i],
                                digammas.as<double>()[i]);
  });
}

}  // namespace reel::cpu
