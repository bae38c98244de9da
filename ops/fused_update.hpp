// The op behind the library's first-order optimizers.
#pragma once

#include <cstddef>
#include <span>

#include "ops/functors/update_rules.hpp"
#include "reel/variable.hpp"

namespace reel::detail {

/// A weight and its slots.
inline constexpr std::size_t most_updated = 4;

/// Updates a weight and the rule's slots, which follow it in `variables`, in one pass and in place unless a
/// snapshot holds an old value. If `rows` is defined, it is strictly ascending and `gradient` is for those
/// rows. The caller has checked the arguments and paused the tapes. An error changes nothing.
void fused_update(const functor::UpdateRule& rule, std::span<const Variable* const> variables,
                  const Tensor& gradient, const Tensor& rows);

}  // namespace reel::detail
