// The CPU's SequenceKernels.
#pragma once

#include "lib/core/kernels/sequences.hpp"
#include "ops/cpu/cpu_backend.hpp"

namespace reel::cpu {

class CpuSequenceKernels final : public SequenceKernels {
 public:
};

}  // namespace reel::cpu
