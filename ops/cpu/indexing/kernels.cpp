#include "ops/cpu/indexing/kernels.hpp"

namespace reel::cpu {

const IndexingKernels& CpuBackend::indexing() {
  static const auto* const kernels = new CpuIndexingKernels;  // never destroyed, like the back end
  return *kernels;
}

}  // namespace reel::cpu
