// The CPU's IndexingKernels.
#pragma once

#include "lib/core/kernels/indexing.hpp"
#include "ops/cpu/cpu_backend.hpp"

namespace reel::cpu {

class CpuIndexingKernels final : public IndexingKernels {
 public:
  void gather(const TensorImpl& result, const TensorImpl& x, const TensorImpl& indices) const override;
  void scatter_add(const TensorImpl& result, const TensorImpl& values,
                   const TensorImpl& indices) const override;
};

}  // namespace reel::cpu
