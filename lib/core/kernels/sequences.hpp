// A device's kernels that scan, sort and search. The conventions of backend.hpp hold.
#pragma once

#include <cstdint>

#include "lib/core/tensor_impl.hpp"

namespace reel::detail {

class SequenceKernels {
 public:
  virtual ~SequenceKernels() = default;
};

}  // namespace reel::detail
