#include "reel/random.hpp"

#include <algorithm>

#include "lib/core/parallel.hpp"
#include "ops/cpu/sampling/kernels.hpp"
#include "ops/functors/philox.hpp"

namespace reel::cpu {
namespace {

/// `draw` turns a block into an array of elements.
template <class T, class Draw>
void fill_by_blocks(const TensorImpl& result, const random::State& state, const Draw& draw) {
  const std::int64_t per_block = draws_per_block(result.dtype);
  parallel_for(divide_up(result.size, per_block), grain_for(16), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t block = begin; block < end; ++block) {
      const auto draws =
          draw(functor::philox(state.seed, state.stream, state.position + static_cast<std::uint64_t>(block)));
      const std::int64_t first = block * per_block;
      for (std::int64_t i = 0; i < std::min(std::ssize(draws), result.size - first); ++i)
        result.as<T>()[first + i] = draws[i];
    }
  });
}

/// As many as the dtype holds, so that nothing rounds up to 1.
int significant_bits(DType dtype) {
  if (is_half(dtype)) return dtype == float16 ? 11 : 8;
  return dtype == float32 ? 24 : 53;
}

}  // namespace

void CpuSamplingKernels::random(const Distribution& distribution, const TensorImpl& result,
                                const random::State& state) const {
  using functor::PhiloxBlock;
  if (distribution.kind == Distribution::Kind::integers) {
    const auto low = static_cast<std::uint64_t>(distribution.low);
    const std::uint64_t range = static_cast<std::uint64_t>(distribution.high) - low;
    fill_by_blocks<std::int64_t>(result, state, [&](const PhiloxBlock& block) {
      return std::array{static_cast<std::int64_t>(low + functor::draw_below(block, range))};
    });
    return;
  }
  const int bits = significant_bits(result.dtype);
  in_compute_dtype(result, [&](const TensorImpl& target) {
    visit_float(target.dtype, [&]<class T>() {
      if (distribution.kind == Distribution::Kind::normal) {
        fill_by_blocks<T>(target, state, functor::normal_draws<T>);
      } else {
        fill_by_blocks<T>(target, state,
                          [&](const PhiloxBlock& block) { return functor::uniform_draws<T>(block, bits); });
      }
    });
  });
}

}  // namespace reel::cpu
