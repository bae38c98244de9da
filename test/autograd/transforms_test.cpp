#include <cmath>
#include <complex>
#include <type_traits>

#include "test/support/testing.hpp"

namespace {

using Complex = std::complex<double>;

Tensor plain_product(const Tensor& a, const Tensor& b) { return sum(a * b); }

// One tensor where several are needed does not compile.
static_assert(!std::is_convertible_v<MultiFunction<Tensor>, Function>);
static_assert(!std::is_convertible_v<MultiFunction<TensorList>, Function>);
static_assert(!std::is_convertible_v<Function, MultiFunction<Tensor>>);

}  // namespace

TEST_CASE("transforms give known derivatives", "[transforms]") {
  const Tensor x = tensor({1.0, 2.0});
  const Function cubic = [](const Tensor& v) { return v(0) * v(0) * v(1); };
  const Function outer = [](const Tensor& v) { return v(colon, newaxis) * v; };
  CHECK(same(grad(cubic)(x), {4, 1}));
  CHECK(same(value_and_grad(cubic)(x).first, 2));
  CHECK(same(hessian(cubic)(x), {{4, 2}, {2, 0}}));
  CHECK(same(jacobian(outer)(x), {{{2, 0}, {2, 1}}, {{2, 1}, {0, 4}}}));
  CHECK(same(jvp(outer, x, tensor({1.0, 10.0})).second, {{2, 12}, {12, 40}}));
  CHECK(near(grad(grad(grad([](const Tensor& v) { return sin(v); })))(tensor(0.5)), tensor(-std::cos(0.5)),
             1e-7));
  CHECK_ERROR(ShapeError, grad(outer)(x), "grad", "[2, 2]");
  CHECK_ERROR(DTypeError, grad(cubic)(arange(2)), "grad", "int64");
  CHECK_ERROR(DTypeError, jvp([](const Tensor& v) { return argmax(v); }, x, x), "jvp", "returned int64");
  CHECK_ERROR(ShapeError, jvp(cubic, x, ones({3})), "jvp", "[3]");
}

TEST_CASE("transforms watch a fresh alias, and give zeros where nothing depends on it", "[transforms]") {
  const Tensor x = tensor(3.0);
  const Function closure = [&](const Tensor& v) { return v * x; };
  CHECK(same(grad(closure)(x), 3));
  CHECK(
      same(grad([](const Tensor& a) { return a * grad([&](const Tensor& b) { return a + b; })(a); })(x), 1));
  const Function constant = [](const Tensor& /*unused*/) { return ones({2}); };
  CHECK(same(grad(grad(closure))(x), 0));
  CHECK(same(hessian(closure)(x), 0));
  CHECK(same(jacobian(constant)(x), {0, 0}));
  CHECK(same(jvp(constant, x, x).second, {0, 0}));
}

TEST_CASE("transforms take every kind of callable", "[transforms]") {
  const Tensor a = tensor(2.0);
  const Tensor b = tensor(5.0);
  CHECK(same(grad([](auto x) { return x * x; })(a), 4));
  CHECK(same(hessian([](const auto& x) { return x * x * x; })(a), 12));
  CHECK(same(jacobian([](auto&& x) { return x * 3; })(a), 3));
  CHECK(same(jvp([](auto x) { return x * x; }, a, b).second, 20));
  CHECK(same(grad(reel::relu)(a), 1));
  CHECK(same(grad(plain_product)(a, b)[0], 5));
  CHECK(same(grad([](auto x, auto y) { return x * y; })({a, Variable(b)})[1], 2));
  CHECK(same(grad([](const TensorList& xs) { return xs[0] * xs[1] * xs[2]; })(a, b, b)[0], 25));
  CHECK(same(
      grad([calls = 0](Tensor x, const Tensor& y) mutable { return std::move(x) * y * ++calls; })(a, b)[0],
      5));
  CHECK_ERROR(ValueError, grad(plain_product)(a, b, b), "takes 2", "given 3");
  CHECK_ERROR(ValueError, grad(Function()), "grad", "empty");
  CHECK_ERROR(ValueError, hessian(MultiFunction<Tensor>()), "hessian", "empty");
  CHECK_ERROR(ValueError, grad(plain_product)(TensorList()), "grad", "no arguments");
  CHECK_ERROR(DTypeError, grad(plain_product)(a, arange(2)), "grad", "argument 1", "int64");
}

TEST_CASE("transforms of several arguments give known derivatives", "[transforms]") {
  const auto f = [](const Tensor& u, const Tensor& s) { return sum(u * u) * s * s; };
  const Tensor u = tensor({1.0, 2.0});
  const Tensor s = tensor(3.0);
  const auto [value, gradients] = value_and_grad(f)(u, s);
  CHECK(same(value, 45));
  CHECK(same(gradients[0], {18, 36}));
  CHECK(same(gradients[1], 30));
  CHECK(same(jacobian(f)(u, s)[0], {18, 36}));
  CHECK(same(jvp(f, {u, s}, {tensor({1, 10}), tensor(100)}).second, 18 + 360 + 3000));
  CHECK(same(vjp(f, {u, s}).second(tensor(2))[1], 60));

  const std::vector<TensorList> blocks = hessian(f)(u, s);
  CHECK(same(blocks[0][0], {{18, 0}, {0, 18}}));
  CHECK(same(blocks[0][1], {12, 24}));
  CHECK(same(blocks[1][0], {12, 24}));
  CHECK(same(blocks[1][1], 10));
  const TensorList product = hvp(f, {u, s}, {tensor({1, 10}), tensor(100)});
  CHECK(same(product[0], {18 + 1200, 180 + 2400}));
  CHECK(same(product[1], 12 + 240 + 1000));
  CHECK(same(hvp([](const Tensor& x) { return sum(x * x * x); }, u, tensor({1, 10})), {6, 120}));
  CHECK(same(hvp([](const Tensor& x) { return sum(x); }, u, u), {0, 0}));
  CHECK_ERROR(ValueError, jvp(f, {u, s}, {u}), "jvp", "2 tensors", "has 1");
  CHECK_ERROR(ShapeError, hvp(f, {u, s}, {s, u}), "hvp", "tangent", "[2]");
}

TEST_CASE("one tensor passed twice counts as two arguments", "[transforms]") {
  const Tensor x = tensor(3.0);
  const auto f = [](const Tensor& a, const Tensor& b) { return a * b * b; };
  const TensorList gradients = grad(f)(x, x);
  CHECK(same(gradients[0], 9));
  CHECK(same(gradients[1], 18));
  CHECK(same(grad([&](const Tensor& v) { return grad(f)(v, v)[1]; })(x), 12));
}

TEST_CASE("vjp, jvp and jacobian take several results", "[transforms]") {
  const auto f = [](const Tensor& u, const Tensor& s) {
    const Tensor scaled = u * s;
    return TensorList{scaled, sum(scaled), scaled, s, ones({3})};
  };
  const Tensor u = tensor({1.0, 2.0});
  const Tensor s = tensor(3.0);
  const TensorList slopes = jvp(f, {u, s}, {tensor({1, 0}), tensor(10)}).second;
  CHECK(same(slopes[0], {13, 20}));
  CHECK(same(slopes[1], 33));
  CHECK(same(slopes[2], {13, 20}));
  CHECK(same(slopes[3], 10));
  CHECK(same(slopes[4], {0, 0, 0}));

  const auto [values, backward] = vjp(f, {u, s});
  for (int call = 0; call < 2; ++call) {
    const TensorList gradients =
        backward({tensor({1, 0}), tensor(10), tensor({0, 100}), tensor(1000), ones({3})});
    CHECK(same(gradients[0], {33, 330}));
    CHECK(same(gradients[1], 1 + 30 + 200 + 1000));
  }
  CHECK_ERROR(ValueError, vjp(f, {u, s}).second({u}), "vjp", "5 tensors");

  const std::vector<TensorList> blocks = jacobian(f)(u, s);
  CHECK(same(blocks[0][0], {{3, 0}, {0, 3}}));
  CHECK(same(blocks[1][1], 3));
  CHECK(same(blocks[4][0], zeros({3, 2})));
  CHECK(same(jacobian([](const Tensor& x) { return unstack(x * x); })(u)[1][0], {0, 4}));
  CHECK(jacobian([](const Tensor& x) { return x(Slice(0, 0)); })(u).shape() == Shape{0, 2});
}

TEST_CASE("a backward function from vjp outlives its scope, and is differentiable", "[transforms]") {
  const auto cube = [](const Tensor& x) { return x * x * x; };
  const Function backward = vjp(cube, tensor({1.0, 2.0})).second;
  CHECK(same(backward(tensor({1, 10})), {3, 120}));
  CHECK(same(jacobian(backward)(ones({2})), {{3, 0}, {0, 12}}));
  CHECK(same(grad([&](const Tensor& x) { return vjp(cube, x).second(x); })(tensor(2.0)), 36));
  CHECK_ERROR(ShapeError, backward(ones({3})), "vjp", "[3]");
}

TEST_CASE("transforms follow PyTorch's convention for complex numbers, or refuse", "[transforms]") {
  const Complex at(1, 2);
  const Complex along(3, -5);
  const Tensor z = tensor(at, complex128);
  const Tensor t = tensor(along, complex128);
  const auto squared = [](const Tensor& v) { return v * v; };
  const auto twisted = [](const Tensor& v) { return v * conj(v) * conj(v); };  // not holomorphic
  const auto quartic = [](const Tensor& v) { return square(real(v * conj(v))); };

  CHECK(same(jvp(squared, z, t).second, 2.0 * at * along));
  CHECK(same(vjp(squared, z).second(t), std::conj(2.0 * at) * along));
  CHECK(same(jvp(twisted, z, t).second, std::conj(at * at) * along + 2.0 * at * std::conj(at * along)));
  CHECK(same(grad(quartic)(z), 4 * std::norm(at) * at));
  const double inner = (std::conj(at) * along).real();
  CHECK(same(hvp(quartic, z, t), 8 * inner * at + 4 * std::norm(at) * along));
  CHECK(same(jvp(grad(quartic), z, t).second, 8 * inner * at + 4 * std::norm(at) * along));

  const Tensor x = tensor(2.0, float64);
  const auto rotated = [&](const Tensor& v) { return v * v * z; };
  CHECK(same(jvp(rotated, x, x).second, 8.0 * at));
  CHECK(same(vjp(rotated, x).second(t), tensor(4 * inner, float64)));

  CHECK_ERROR(DTypeError, grad(squared)(z), "grad", "real number", "complex128");
  CHECK_ERROR(DTypeError, value_and_grad(rotated)(x), "value_and_grad", "complex128");
  CHECK_ERROR(DTypeError, hvp(squared, z, t), "hvp", "complex128");
  CHECK_ERROR(DTypeError, jacobian(rotated)(x), "jacobian", "a result", "complex128");
  CHECK_ERROR(DTypeError, hessian(quartic)(z), "hessian", "an argument", "complex128");
  CHECK_ERROR(DTypeError, jvp(squared, x, t), "jvp", "float64", "complex128");
}
