#include "reel/autograd/custom_gradient.hpp"

#include <memory>
#include <utility>

#include "autograd/arguments.hpp"
#include "autograd/derivative.hpp"
#include "autograd/wrapping.hpp"
#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "reel/ops/creation.hpp"

namespace reel {

using namespace detail;

namespace {

constexpr const char* name = "custom_gradient";

/// Operands: the owner of a CustomCall, then the arguments. A tape follows a wrapped value only if the
/// forward function read something else that it follows.
constinit const Op custom_op = wrapping_op(name);
/// Operand: the owner of a Hook.
constinit const Op hook_op = wrapping_op("with_gradient_hook");
/// These wrap what a user's function returned, with what it was given, and stand in the way of any gradient.
constinit const Op opaque_backward_op = wrapping_op(name);
constinit const Op opaque_hook_op = wrapping_op("with_gradient_hook");

using Backward = MultiBackwardFunction<TensorList>;

struct CustomCall {
  Backward backward;
  bool differentiable;
  /// Undefined in place of the floating and complex ones, which the record holds.
  TensorList results;
};

struct Hook {
  Function call;
  bool differentiable;
};

Tensor checked_gradient(const Tensor& given, const Tensor& argument, std::size_t position) {
  if (!given.defined())
    fail<GradientError>(name, "the backward function gives no gradient for argument {}", position);
  if (given.shape() != argument.shape()) {
    fail<ShapeError>(name, "argument {} has shape {}, but the backward function returned {}", position,
                     argument.shape(), given.shape());
  }
  return is_inexact(given.dtype()) ? given : given.to(argument.dtype());
}

void call_backward(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& step) {
  const auto& call = owned_by<CustomCall>(step.input(0));
  TensorList xs(for_inputs.size() - 1 - for_results.size());
  for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = step.input(1 + i);
  TensorList ys = call.results;
  TensorList y_gradients(ys.size());
  TensorList seen = xs;
  for (std::size_t i = 0, wrapped = 0; i < ys.size(); ++i) {
    if (ys[i].defined()) continue;
    ys[i] = step.output(wrapped);
    y_gradients[i] = for_results[wrapped].defined() ? for_results[wrapped] : zeros_like(ys[i]);
    seen.insert(seen.end(), {ys[i], y_gradients[i]});
    ++wrapped;
  }

  const TensorList given = call.backward(xs, ys, y_gradients);
  if (given.size() != xs.size()) {
    fail<GradientError>(name, "there are {} arguments, but the backward function returned {} gradients",
                        xs.size(), given.size());
  }
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (!step.is_wanted(1 + i)) continue;
    for_inputs[1 + i] = checked_gradient(given[i], xs[i], i);
    if (!call.differentiable) wrap(opaque_backward_op, seen, for_inputs.subspan(1 + i, 1));
  }
}

void call_hook(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& step) {
  const auto& hook = owned_by<Hook>(step.input(0));
  const Tensor& gradient = for_results[0];
  for_inputs[1] = matched(hook_op.name, "the hook's result", hook.call(gradient), "the gradient", gradient);
  if (!hook.differentiable) wrap(opaque_hook_op, for_results, for_inputs.subspan(1));
}

TensorList with_backward(const TensorList& xs, TensorList ys, Backward backward, bool differentiable) {
  CustomCall call{std::move(backward), differentiable, {}};
  for (const Tensor& y : ys) call.results.push_back(is_inexact(checked(name, y).dtype) ? Tensor() : y);
  TensorList operands{owner_of(std::move(call))};
  operands.insert(operands.end(), xs.begin(), xs.end());
  wrap(custom_op, operands, ys);
  return ys;
}

template <class F>
void require_backward(const F& backward) {
  if (!backward) fail<ValueError>(name, "the backward function is empty");
}

}  // namespace

void detail::define_custom_derivatives() {
  define_specially(
      custom_op,
      {.joint = call_backward,
       .keeps_inputs = true,
       .keeps_results = true,
       .wraps = true,
       .refusal = "the forward function reads a variable or watched tensor besides its arguments, and "
                  "the backward function gives no gradient for that"});
  define_specially(hook_op, {.joint = call_hook, .keeps_inputs = true, .wraps = true});
  define_specially(
      opaque_backward_op,
      {.refusal = "a higher derivative, or jvp, would differentiate the backward function: if it is "
                  "made of reel's ops on its arguments, give it beside the forward function, with "
                  "{.differentiable = true}"});
  define_specially(
      opaque_hook_op,
      {.refusal = "a higher derivative, or jvp, would differentiate the hook: if it is made of reel's "
                  "ops on its argument, pass {.differentiable = true}"});
}

MultiFunction<TensorList> custom_gradient(MultiFunction<TensorList> forward,
                                          MultiBackwardFunction<TensorList> backward,
                                          CustomGradientOptions options) {
  require_function(name, forward);
  require_backward(backward);
  // Shared, so that a call does not copy what the backward function has captured.
  Backward shared = [call = std::make_shared<const Backward>(std::move(backward))](const auto&... lists) {
    return (*call)(lists...);
  };
  return [forward = std::move(forward), shared = std::move(shared), options](const TensorList& xs) {
    return with_backward(xs, forward(as_constants(name, xs)), shared, options.differentiable);
  };
}

MultiFunction<Tensor> custom_gradient(MultiFunction<Tensor> forward, MultiBackwardFunction<Tensor> backward,
                                      CustomGradientOptions options) {
  require_backward(backward);
  Backward general = [backward = std::move(backward)](const TensorList& xs, const TensorList& ys,
                                                      const TensorList& gs) {
    return backward(xs, ys[0], gs[0]);
  };
  return with_one_result(custom_gradient(on_lists(name, std::move(forward)), std::move(general), options));
}

Function custom_gradient(Function forward, BackwardFunction backward, CustomGradientOptions options) {
  require_backward(backward);
  Backward general = [backward = std::move(backward)](const TensorList& xs, const TensorList& ys,
                                                      const TensorList& gs) {
    return TensorList{backward(xs[0], ys[0], gs[0])};
  };
  return of_one_argument(custom_gradient(on_lists(name, std::move(forward)), std::move(general), options));
}

MultiFunction<TensorList> custom_gradient(MultiFunction<Vjp<TensorList>> forward) {
  require_function(name, forward);
  return [forward = std::move(forward)](const TensorList& xs) {
    Vjp<TensorList> call = forward(as_constants(name, xs));
    require_backward(call.second);
    Backward general = [backward = std::move(call.second)](const TensorList& /*xs*/, const TensorList& /*ys*/,
                                                           const TensorList& gs) { return backward(gs); };
    return with_backward(xs, std::move(call.first), std::move(general), false);
  };
}

MultiFunction<Tensor> custom_gradient(MultiFunction<Vjp<Tensor, TensorList>> forward) {
  require_function(name, forward);
  return with_one_result(
      custom_gradient([forward = std::move(forward)](const TensorList& xs) -> Vjp<TensorList> {
        Vjp<Tensor, TensorList> call = forward(xs);
        require_backward(call.second);
        return {{call.first},
                [backward = std::move(call.second)](const TensorList& gs) { return backward(gs[0]); }};
      }));
}

Function custom_gradient(std::function<Vjp<Tensor>(const Tensor&)> forward) {
  require_function(name, forward);
  return of_one_argument(
      custom_gradient([forward = std::move(forward)](const TensorList& xs) -> Vjp<TensorList> {
        Vjp<Tensor> call = forward(xs[0]);
        require_backward(call.second);
        return {{call.first}, [backward = std::move(call.second)](const TensorList& gs) {
                  return TensorList{backward(gs[0])};
                }};
      }));
}

Tensor detail::add_gradient_hook(Tensor x, Function hook, CustomGradientOptions options) {
  require_function(hook_op.name, hook);
  if (!is_inexact(checked(hook_op.name, x).dtype))
    fail<DTypeError>(hook_op.name, "the tensor is {}, which has no gradients", x.dtype());
  const Tensor owner = owner_of(Hook{std::move(hook), options.differentiable});
  wrap(hook_op, {&owner, 1}, {&x, 1});
  return x;
}

}  // namespace reel
