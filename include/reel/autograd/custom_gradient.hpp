// A user's own derivatives, and hooks on gradients.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "reel/api.hpp"
#include "reel/autograd/function.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// Gives the gradient for `x`, from `x`, the result `y` and the gradient for `y`.
using BackwardFunction = std::function<Tensor(const Tensor& x, const Tensor& y, const Tensor& y_gradient)>;
/// Gives a gradient for each argument. An undefined one means that there is none: asking for it throws
/// GradientError. A result that was not used has zeros as its gradient, and an integer one an undefined
/// tensor.
template <class Result>
using MultiBackwardFunction =
    std::function<TensorList(const TensorList& xs, const Result& y, const Result& y_gradient)>;

struct CustomGradientOptions {
  /// Promises that the backward function is made of reel's ops on its arguments, so that it can be
  /// differentiated in turn. Otherwise trying that, as jvp() does too, throws GradientError.
  bool differentiable = false;
};

/// `forward`, with `backward` as its derivative. Asking for the gradient of anything else that `forward`
/// reads, such as a variable, throws GradientError.
REEL_API Function custom_gradient(Function forward, BackwardFunction backward,
                                  CustomGradientOptions options = {});
REEL_API MultiFunction<Tensor> custom_gradient(MultiFunction<Tensor> forward,
                                               MultiBackwardFunction<Tensor> backward,
                                               CustomGradientOptions options = {});
REEL_API MultiFunction<TensorList> custom_gradient(MultiFunction<TensorList> forward,
                                                   MultiBackwardFunction<TensorList> backward,
                                                   CustomGradientOptions options = {});

/// The same from a function that returns its result and its backward function, as vjp() does. What that
/// captures is state for one call, which no tape can see into, so it cannot be differentiated in turn.
REEL_API Function custom_gradient(std::function<Vjp<Tensor>(const Tensor&)> forward);
REEL_API MultiFunction<Tensor> custom_gradient(MultiFunction<Vjp<Tensor, TensorList>> forward);
REEL_API MultiFunction<TensorList> custom_gradient(MultiFunction<Vjp<TensorList>> forward);

namespace detail {
REEL_API Tensor add_gradient_hook(Tensor x, Function hook, CustomGradientOptions options);
}  // namespace detail

/// `x`, but each backward pass calls `hook` with the gradient for this result, summed over its uses. If the
/// hook returns a tensor, that takes the gradient's place, and the options apply to the hook.
template <class Hook>
[[nodiscard]] Tensor with_gradient_hook(Tensor x, Hook hook, CustomGradientOptions options = {}) {
  if constexpr (std::is_void<std::invoke_result_t<Hook&, const Tensor&>>::value) {
    Function looking = [hook = std::move(hook)](const Tensor& gradient) mutable {
      hook(gradient);
      return gradient;
    };
    options.differentiable = true;
    return detail::add_gradient_hook(std::move(x), std::move(looking), options);
  } else {
    return detail::add_gradient_hook(std::move(x), std::move(hook), options);
  }
}

}  // namespace reel
