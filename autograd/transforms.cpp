#include "reel/autograd/transforms.hpp"

#include <memory>
#include <utility>
#include <vector>

#include "autograd/arguments.hpp"
#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/descriptions.hpp"
#include "reel/autograd/tape.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

/// One evaluation of `f` on a tape of its own. The tape watches fresh aliases, so that other uses of the
/// same tensors, as by a closure, stay constants.
class Evaluation {
 public:
  Evaluation(const char* op, const ListFunction& f, const TensorList& xs, bool persistent)
      : tape_({.persistent = persistent, .watch_variables = false}) {
    if (xs.empty()) fail<ValueError>(op, "there are no arguments");
    for (const Tensor& x : xs) {
      if (!is_inexact(checked(op, x).dtype)) {
        fail<DTypeError>(op, "argument {} is {}, which has no gradients", arguments_.size(), x.dtype());
      }
      tape_.watch(arguments_.emplace_back(run(op::alias, {}, x)));
    }
    results_ = f(arguments_);
    tape_.stop();
    if (results_.empty()) fail<ValueError>(op, "the function returned no results");
    for (const Tensor& y : results_) {
      if (!is_inexact(checked(op, y).dtype))
        fail<DTypeError>(op, "the function returned {}, which has no gradients", y.dtype());
    }
  }

  const TensorList& results() const { return results_; }

  TensorList pull_back(TensorList weights) { return pull_back(results_, std::move(weights)); }
  TensorList pull_back(const TensorList& some_results, TensorList weights) {
    return tape_.gradient(some_results, arguments_,
                          {.output_gradients = std::move(weights), .unconnected = Unconnected::zeros});
  }

 private:
  GradientTape tape_;
  TensorList arguments_, results_;
};

TensorList all_matched(const char* op, const char* role, const TensorList& given, const char* model_role,
                       const TensorList& models) {
  if (given.size() != models.size()) {
    fail<ValueError>(op, "the list for {} has {} tensors, but that for {} has {}", model_role, models.size(),
                     role, given.size());
  }
  TensorList all;
  for (std::size_t i = 0; i < given.size(); ++i)
    all.push_back(matched(op, role, given[i], model_role, models[i]));
  return all;
}

TensorList checked_tangents(const char* op, const TensorList& tangents, const TensorList& xs) {
  return all_matched(op, "the tangent", tangents, "the argument", xs);
}

std::pair<Tensor, TensorList> value_and_gradients(const char* op, const ListFunction& f,
                                                  const TensorList& xs) {
  Evaluation evaluation(op, f, xs, false);
  const Tensor& y = evaluation.results().front();
  if (y.size() != 1)
    fail<ShapeError>(op, "the function must return one element, not {}: see jacobian()", y.shape());
  if (is_complex(y.dtype()))
    fail<DTypeError>(op, "the function must return a real number, not {}: see vjp()", y.dtype());
  return {y, evaluation.pull_back({ones_like(y)})};
}

ListFunction gradients_of(const char* op, ListFunction f) {
  return [op, f = std::move(f)](const TensorList& xs) { return value_and_gradients(op, f, xs).second; };
}

void require_real(const char* op, const char* role, const TensorList& tensors) {
  for (const Tensor& x : tensors) {
    if (!is_complex(checked(op, x).dtype)) continue;
    fail<DTypeError>(op,
                     "{} is {}, and one matrix cannot hold a complex function's derivative: use real and "
                     "imaginary parts, or jvp() and vjp()",
                     role, x.dtype());
  }
}

TensorList jacobians_of_result(Evaluation& evaluation, const Tensor& y, const TensorList& xs) {
  const DeviceScope device(y.device());
  const Tensor positions = reshape(arange(y.size()), y.shape());
  std::vector<TensorList> rows(xs.size());
  for (std::int64_t row = 0; row < y.size(); ++row) {
    TensorList gradients = evaluation.pull_back({y}, {positions == row});
    for (std::size_t i = 0; i < xs.size(); ++i) rows[i].push_back(std::move(gradients[i]));
  }
  TensorList blocks;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const Shape shape = join_shapes(y.shape(), xs[i].shape());
    blocks.push_back(y.size() == 0 ? zeros(shape, xs[i].dtype()) : reshape(stack(rows[i]), shape));
  }
  return blocks;
}

std::vector<TensorList> jacobians(const char* op, const ListFunction& f, const TensorList& xs) {
  require_real(op, "an argument", xs);
  Evaluation evaluation(op, f, xs, true);
  require_real(op, "a result", evaluation.results());
  std::vector<TensorList> blocks;
  for (const Tensor& y : evaluation.results()) blocks.push_back(jacobians_of_result(evaluation, y, xs));
  return blocks;
}

/// For a function with one result.
ListFunction jacobians_of(const char* op, ListFunction f) {
  return [op, f = std::move(f)](const TensorList& xs) { return jacobians(op, f, xs).front(); };
}

// Pulling back is linear in its weights, and its own transpose is the product that is wanted.
std::pair<TensorList, TensorList> push_forward(const ListFunction& f, const TensorList& xs,
                                               const TensorList& tangents) {
  Evaluation forward("jvp", f, xs, false);
  TensorList directions = checked_tangents("jvp", tangents, xs);
  TensorList weights;
  for (const Tensor& y : forward.results()) weights.push_back(zeros_like(y));
  Evaluation backward(
      "jvp", [&](const TensorList& given) { return forward.pull_back(given); }, weights, false);
  return {forward.results(), backward.pull_back(std::move(directions))};
}

// The Hessian is symmetric, so one more backward pass does.
TensorList hessian_product(ListFunction f, const TensorList& xs, const TensorList& tangents) {
  Evaluation evaluation("hvp", gradients_of("hvp", std::move(f)), xs, false);
  return evaluation.pull_back(checked_tangents("hvp", tangents, xs));
}

}  // namespace

Function grad(Function f) { return of_one_argument(gradients_of("grad", on_lists("grad", std::move(f)))); }

MultiFunction<TensorList> grad(MultiFunction<Tensor> f) {
  return gradients_of("grad", on_lists("grad", std::move(f)));
}

std::function<std::pair<Tensor, Tensor>(const Tensor&)> value_and_grad(Function f) {
  return [f = on_lists("value_and_grad", std::move(f))](const Tensor& x) {
    const auto [value, gradients] = value_and_gradients("value_and_grad", f, {x});
    return std::pair(value, gradients.front());
  };
}

MultiFunction<std::pair<Tensor, TensorList>> value_and_grad(MultiFunction<Tensor> f) {
  return [f = on_lists("value_and_grad", std::move(f))](const TensorList& xs) {
    return value_and_gradients("value_and_grad", f, xs);
  };
}

Vjp<TensorList> vjp(const MultiFunction<TensorList>& f, const TensorList& xs) {
  require_function("vjp", f);
  const auto evaluation = std::make_shared<Evaluation>("vjp", f, xs, true);
  return {evaluation->results(), [evaluation](const TensorList& gradients) {
            return evaluation->pull_back(
                all_matched("vjp", "the gradient", gradients, "the result", evaluation->results()));
          }};
}

Vjp<Tensor, TensorList> vjp(const MultiFunction<Tensor>& f, const TensorList& xs) {
  Vjp<TensorList> all = vjp(on_lists("vjp", f), xs);
  return {all.first.front(), [backward = std::move(all.second)](const Tensor& g) { return backward({g}); }};
}

Vjp<Tensor> vjp(const Function& f, const Tensor& x) {
  Vjp<TensorList> all = vjp(on_lists("vjp", f), {x});
  return {all.first.front(),
          [backward = std::move(all.second)](const Tensor& g) { return backward({g}).front(); }};
}

std::pair<Tensor, Tensor> jvp(const Function& f, const Tensor& x, const Tensor& tangent) {
  const auto [values, slopes] = push_forward(on_lists("jvp", f), {x}, {tangent});
  return {values.front(), slopes.front()};
}

std::pair<Tensor, Tensor> jvp(const MultiFunction<Tensor>& f, const TensorList& xs,
                              const TensorList& tangents) {
  const auto [values, slopes] = push_forward(on_lists("jvp", f), xs, tangents);
  return {values.front(), slopes.front()};
}

std::pair<TensorList, TensorList> jvp(const MultiFunction<TensorList>& f, const TensorList& xs,
                                      const TensorList& tangents) {
  return push_forward(on_lists("jvp", f), xs, tangents);
}

Function jacobian(Function f) {
  return of_one_argument(jacobians_of("jacobian", on_lists("jacobian", std::move(f))));
}

MultiFunction<TensorList> jacobian(MultiFunction<Tensor> f) {
  return jacobians_of("jacobian", on_lists("jacobian", std::move(f)));
}

MultiFunction<std::vector<TensorList>> jacobian(MultiFunction<TensorList> f) {
  return
      [f = on_lists("jacobian", std::move(f))](const TensorList& xs) { return jacobians("jacobian", f, xs); };
}

Function hessian(Function f) {
  return of_one_argument(jacobians_of("hessian", jacobians_of("hessian", on_lists("hessian", std::move(f)))));
}

MultiFunction<std::vector<TensorList>> hessian(MultiFunction<Tensor> f) {
  return [first = jacobians_of("hessian", on_lists("hessian", std::move(f)))](const TensorList& xs) {
    return jacobians("hessian", first, xs);
  };
}

Tensor hvp(const Function& f, const Tensor& x, const Tensor& tangent) {
  return hessian_product(on_lists("hvp", f), {x}, {tangent}).front();
}

TensorList hvp(const MultiFunction<Tensor>& f, const TensorList& xs, const TensorList& tangents) {
  return hessian_product(on_lists("hvp", f), xs, tangents);
}

}  // namespace reel
