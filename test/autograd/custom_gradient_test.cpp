#include "reel/autograd/custom_gradient.hpp"

#include <array>
#include <cmath>
#include <memory>

#include "reel/autograd/check_gradients.hpp"
#include "test/support/testing.hpp"

namespace {

/// Where the circle u^2 + v^2 = r^2 meets the parabola v = a u^2, by Newton's method on plain doubles.
class Crossing {
 public:
  Crossing(double radius, double curvature) : r_(radius), a_(curvature) {
    for (double moved = 1; moved > 1e-14; ++iterations) {
      const double circle = u * u + v * v - r_ * r_;
      const double parabola = a_ * u * u - v;
      const double du = (-circle - 2 * v * parabola) / determinant();
      const double dv = (2 * u * parabola - 2 * a_ * u * circle) / determinant();
      u -= du;
      v -= dv;
      moved = std::hypot(du, dv);
    }
  }

  /// By the implicit function theorem: one solve with the transpose of the residuals' Jacobian.
  std::array<double, 2> pull_back(double for_u, double for_v) const {
    const double circle = (-for_u - 2 * a_ * u * for_v) / determinant();
    const double parabola = (2 * u * for_v - 2 * v * for_u) / determinant();
    return {2 * r_ * circle, -u * u * parabola};
  }

  double u = 1, v = 1;
  int iterations = 0;

 private:
  double determinant() const { return -2 * u - 4 * a_ * u * v; }
  double r_, a_;
};

Vjp<TensorList> solve_crossing(const Tensor& radius, const Tensor& curvature) {
  const Crossing solved(radius.item<double>(), curvature.item<double>());
  return {{tensor(solved.iterations), tensor(solved.u, float64), tensor(solved.v, float64)},
          [solved](const TensorList& g) {
            const auto [for_radius, for_curvature] =
                solved.pull_back(g[1].item<double>(), g[2].item<double>());
            return TensorList{tensor(for_radius, float64), tensor(for_curvature, float64)};
          }};
}

Tensor closed_form_height(const Tensor& r, const Tensor& a) {
  return (sqrt(1 + 4 * square(a * r)) - 1) / (2 * a);
}

}  // namespace

TEST_CASE("a custom backward function is differentiated only if declared so", "[custom_gradient]") {
  const Function outside = [](const Tensor& x) { return tensor(std::exp(x.item<double>()), float64); };
  const BackwardFunction backward = [](const Tensor& /*x*/, const Tensor& y, const Tensor& g) {
    return g * y;
  };
  const Tensor x = tensor(1.0, float64);
  const Function opaque = custom_gradient(outside, backward);
  CHECK(same(grad(opaque)(x), std::exp(1.0)));
  CHECK_ERROR(GradientError, grad(grad(opaque))(x), "custom_gradient", "differentiable");
  CHECK_ERROR(GradientError, jvp(opaque, x, x), "custom_gradient", "jvp");
  const Function smooth = custom_gradient(outside, backward, {.differentiable = true});
  CHECK(same(grad(grad(smooth))(x), std::exp(1.0)));
  CHECK(same(jvp(smooth, x, x * 2).second, 2 * std::exp(1.0)));

  const Variable hidden(x);
  GradientTape tape;
  const Tensor y = custom_gradient([&](const Tensor& v) { return v * hidden; }, backward)(x) + hidden;
  CHECK_ERROR(GradientError, tape.gradient(y), "custom_gradient", "besides its arguments");
  const BackwardFunction misshapen = [](const Tensor& /*x*/, const Tensor& /*y*/, const Tensor& /*g*/) {
    return ones({2});
  };
  CHECK_ERROR(ShapeError, grad(custom_gradient(outside, misshapen))(x), "custom_gradient", "[2]");
}

TEST_CASE("a solver on plain doubles is differentiated through its state", "[custom_gradient]") {
  const MultiFunction<TensorList> crossing = custom_gradient(solve_crossing);
  const Tensor r = tensor(2.0, float64);
  const Tensor a = tensor(0.7, float64);
  const auto height = [&](const Tensor& radius, const Tensor& curvature) {
    return crossing(radius, curvature)[2];
  };
  CHECK(crossing(r, a)[0].item<int>() > 1);
  CHECK(near(height(r, a), closed_form_height(r, a), 1e-14));
  for (int i = 0; i < 2; ++i) CHECK(near(grad(height)(r, a)[i], grad(closed_form_height)(r, a)[i], 1e-13));
  CHECK(check_gradients(crossing, {r, a}));
  // Each call has its own state.
  CHECK(check_gradients([&](const Tensor& x) { return height(x, a) * height(x * 2, x); }, r));
  CHECK_ERROR(GradientError, hessian(height)(r, a), "custom_gradient", "higher derivative");
  CHECK_ERROR(GradientError, jvp(height, {r, a}, {r, a}), "custom_gradient", "jvp");
}

TEST_CASE("a custom gradient's state lives as long as the record", "[custom_gradient]") {
  std::weak_ptr<double> state;
  const Function twice = custom_gradient([&](const Tensor& x) -> Vjp<Tensor> {
    const auto factor = std::make_shared<double>(2);
    state = factor;
    return {x * *factor, [factor](const Tensor& g) { return g * *factor; }};
  });
  const Variable x(tensor(1.0));
  CHECK(same(twice(x), 2));
  CHECK(state.expired());
  GradientTape tape;
  const Tensor y = twice(x);
  CHECK_FALSE(state.expired());
  CHECK(same(tape.gradient(y, x), 2));
  CHECK(state.expired());
}

TEST_CASE("vjp's result is a custom gradient", "[custom_gradient]") {
  const auto f = [](const Tensor& a, const Tensor& b) { return a * sin(b); };
  const MultiFunction<Tensor> wrapped = custom_gradient([&](const TensorList& xs) { return vjp(f, xs); });
  CHECK(check_gradients(wrapped, {sample({3}), sample({2, 1})}));
}

TEST_CASE("a declared backward function of several tensors has any order", "[custom_gradient]") {
  const auto polar = [](const Tensor& r, const Tensor& angle) {
    return TensorList{r * cos(angle), r * sin(angle)};
  };
  const auto backward = [](const TensorList& xs, const TensorList& ys, const TensorList& gs) {
    return TensorList{gs[0] * cos(xs[1]) + gs[1] * sin(xs[1]), gs[1] * ys[0] - gs[0] * ys[1]};
  };
  const TensorList at{sample({3}), sample({3}, float64, 2)};
  CHECK(check_gradients(custom_gradient(polar, backward, {.differentiable = true}), at, {.order = 2}));
  // Every gradient is closed to a second derivative, not only the first.
  const auto second = [&](const Tensor& angle) {
    return sum(vjp(custom_gradient(polar, backward), {at[0], angle}).second(at)[1]);
  };
  CHECK_ERROR(GradientError, grad(second)(at[1]), "custom_gradient", "differentiable");

  const Function generic =
      custom_gradient([](auto x) { return x * x; }, [](auto x, auto /*y*/, auto g) { return g * x * 2; },
                      {.differentiable = true});
  CHECK(same(hessian(generic)(tensor(3.0)), 2));
}

TEST_CASE("a backward function need not give what is not asked for", "[custom_gradient]") {
  TensorList to_return;
  const MultiFunction<Tensor> scale = custom_gradient(
      [](const Tensor& x, const Tensor& factor) { return x * factor; },
      [&](const TensorList& /*xs*/, const Tensor& /*y*/, const Tensor& /*g*/) { return to_return; });
  const Tensor x = tensor(1.0);
  to_return = {tensor(7), Tensor()};
  CHECK(same(grad([&](const Tensor& v) { return scale(v, tensor(3)); })(x), 7));
  CHECK_ERROR(GradientError, grad(scale)(x, x), "custom_gradient", "no gradient for argument 1");
  to_return = {x};
  CHECK_ERROR(GradientError, grad(scale)(x, x), "custom_gradient", "2 arguments", "1 gradients");
  CHECK_ERROR(ValueError, scale(x, Tensor()), "custom_gradient", "undefined");
  CHECK_ERROR(ValueError, custom_gradient(reel::relu, BackwardFunction()), "custom_gradient", "empty");
}

TEST_CASE("a hook sees the summed gradient once, and changes nothing", "[hooks]") {
  TensorList seen;
  const auto f = [&](const Tensor& x) {
    const Tensor h = with_gradient_hook(x * x, [&](const Tensor& g) { seen.push_back(g); });
    return sum(h * h + h);
  };
  const Tensor x = tensor({1.0, 2.0});
  CHECK(same(f(x), 22));
  CHECK(seen.empty());
  CHECK(same(grad(f)(x), {6, 36}));
  REQUIRE(seen.size() == 1);
  CHECK(same(seen[0], {3, 9}));
  CHECK(same(hessian(f)(x), {{14, 0}, {0, 50}}));
}

TEST_CASE("a hook's result replaces the gradient", "[hooks]") {
  const auto hooked = [](const Function& hook, CustomGradientOptions options = {}) {
    return [=](const Tensor& x) { return square(with_gradient_hook(x, hook, options)); };
  };
  const Tensor x = tensor(3.0);
  const Function capped = [](const Tensor& g) { return minimum(g, 4); };
  CHECK(same(grad(hooked(capped))(x), 4));
  CHECK_ERROR(GradientError, grad(grad(hooked(capped)))(x), "with_gradient_hook", "differentiable");
  // Each of the two backward passes is reversed.
  CHECK(same(grad(grad(hooked(reel::negative, {.differentiable = true})))(x), 2));
  CHECK_ERROR(ShapeError, grad(hooked([](const Tensor& /*g*/) { return ones({2}); }))(x),
              "with_gradient_hook", "[2]");
  CHECK_ERROR(DTypeError, with_gradient_hook(arange(2), capped), "with_gradient_hook", "int64");
}
