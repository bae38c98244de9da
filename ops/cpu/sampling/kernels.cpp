#include "ops/cpu/sampling/kernels.hpp"

namespace reel::cpu {

const SamplingKernels& CpuBackend::sampling() {
  static const auto* const kernels = new CpuSamplingKernels;  // never destroyed, like the back end
  return *kernels;
}

}  // namespace reel::cpu
