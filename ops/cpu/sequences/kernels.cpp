#include "ops/cpu/sequences/kernels.hpp"

namespace reel::cpu {

const SequenceKernels& CpuBackend::sequences() {
  static const auto* const kernels = new CpuSequenceKernels;  // never destroyed, like the back end
  return *kernels;
}

}  // namespace reel::cpu
