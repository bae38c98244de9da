// A device's kernels that draw random numbers. The conventions of backend.hpp hold.
#pragma once

#include <cstdint>

#include "lib/core/tensor_impl.hpp"
#include "reel/random.hpp"

namespace reel::detail {

struct Distribution {
  enum class Kind : std::uint8_t { uniform, normal, integers };
  Kind kind = Kind::uniform;
  std::int64_t low = 0, high = 0;
};

/// How many elements one Philox block yields.
constexpr std::int64_t draws_per_block(DType dtype) {
  if (dtype == int64) return 1;
  return dtype == float64 ? 2 : 4;
}

class SamplingKernels {
 public:
  virtual ~SamplingKernels() = default;

  /// Fills the contiguous `result` from the blocks that follow `state`.
  virtual void random(const Distribution& distribution, const TensorImpl& result,
                      const random::State& state) const = 0;
};

}  // namespace reel::detail
