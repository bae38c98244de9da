// A device's fused optimizer updates. The conventions of backend.hpp hold, all tensors are contiguous, and
// nothing throws. A complex number counts as two real ones.
#pragma once

#include "lib/core/backend.hpp"

namespace reel::functor {
struct UpdateRule;
}  // namespace reel::functor

namespace reel::detail {

/// Each list holds a weight and then the rule's slots, which have its compute dtype.
class UpdateKernels {
 public:
  virtual ~UpdateKernels() = default;

  /// Each of `after` may be the same as in `before`.
  virtual void dense(const functor::UpdateRule& rule, Operands after, Operands before,
                     const TensorImpl& gradient) const = 0;
  /// In place. `rows` is int64 and strictly ascending; it and `gradient` may be empty.
  virtual void sparse(const functor::UpdateRule& rule, Operands tensors, const TensorImpl& rows,
                      const TensorImpl& gradient) const = 0;
};

}  // namespace reel::detail
