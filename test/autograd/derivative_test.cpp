// Derivatives where the op table's random inputs do not go: at the edges, and for mixed operands.
#include "test/support/testing.hpp"

namespace {

Tensor gradient_at(const Function& f, const Literal& x) {
  return grad([&](const Tensor& value) { return sum(f(value)); })(tensor(x, float32));
}

}  // namespace

TEST_CASE("operands may be repeated, constant, or of other dtypes", "[autograd]") {
  const Tensor wide = tensor({2.0, 5.0}, float64);
  CHECK(same(gradient_at([](const Tensor& x) { return x * x; }, {1, 3}), {2, 6}));
  CHECK(same(gradient_at([](const Tensor& x) { return concat({x, ones({1}), x}) * arange(5); }, {1, 3}),
             {3, 5}));
  CHECK(same(gradient_at([&](const Tensor& x) { return x * wide; }, {1, 3}), wide.to(float32)));
  CHECK(same(gradient_at([&](const Tensor& x) { return x.to(float16).to(float64) * wide; }, {1, 3}),
             wide.to(float32)));
}

// The op table compares no 16-bit gradient's values.
TEST_CASE("16-bit gradients are near those in float64", "[autograd][kernels]") {
  const std::vector<Function> functions{
      [](const Tensor& x) { return tanh(x) * sigmoid(x) + gelu(x) / (2 + relu(x)) - log_sigmoid(x); },
      [](const Tensor& x) { return pow(sqrt(x + 2), erf(x)) * maximum(exp(x), x(0)); },
      [](const Tensor& x) { return prod(x, 0) + max(x, 0) + stddev(x, 0) + logsumexp(x, 0); },
      [](const Tensor& x) { return matmul(softmax(x, 0), matrix_transpose(log_softmax(x))); },
      [](const Tensor& x) { return cross_entropy(reshape(x, {2, -1}), tensor({3, 0})); },
      [](const Tensor& x) { return avg_pool2d(conv2d(x, x, {}, {.padding = 1}), 2); },
      [](const Tensor& x) { return take(max_pool2d(x, 2), tensor({1, 1, 0})); }};
  const Tensor narrow = sample({2, 2, 3, 3}, float16);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const Function slope = grad([&](const Tensor& x) { return sum(sin(functions[i](x))); });
    CAPTURE(i);
    CHECK(near(slope(narrow), slope(narrow.to(float64)), 0.05));
  }
}

TEST_CASE("the power 0 has derivatives near a base of 0", "[autograd]") {
  const Function series = [](const Tensor& x) { return sum(pow(x, arange(3))); };
  CHECK(same(grad(series)(tensor(1e-5, float16)), 1));
  CHECK(same(grad(series)(tensor(1e-39)), 1));
  CHECK(same(grad(grad(series))(tensor(1e-20)), 2));
  CHECK(same(grad(grad(series))(tensor(0.0)), 2));
  CHECK(same(hessian([](const Tensor& v) { return pow(v(0), v(1)); })(tensor({4.0, 0.0}))(0, 1), 0.25));
}

TEST_CASE("gradients at the edges", "[autograd]") {
  CHECK(same(gradient_at([](const Tensor& x) { return pow(x, arange(4)); }, 0), 1));
  CHECK(same(gradient_at([](const Tensor& x) { return pow(0, x); }, {0, 2}), {0, 0}));
  CHECK(same(gradient_at([](const Tensor& x) { return stddev(x); }, {7, 7, 7, 7}), {0, 0, 0, 0}));
  CHECK(same(gradient_at([](const Tensor& x) { return prod(x, 1); }, {{5, 0, 2}, {5, 0, 0}}),
             {{0, 10, 0}, {0, 0, 0}}));
  CHECK(same(
      gradient_at([](const Tensor& x) { return logsumexp(x, 1); }, {{-infinity, -infinity}, {0, -infinity}}),
      {{0, 0}, {1, 0}}));
  CHECK(same(gradient_at([](const Tensor& x) { return max(x); }, {4, 4, 1}), {0.5, 0.5, 0}));
  CHECK(same(gradient_at([](const Tensor& x) { return maximum(x, 1); }, {0, 1, 2}), {0, 0.5, 1}));
  CHECK(same(gradient_at([](const Tensor& x) { return sigmoid(x); }, {-300, 0, 300}), {0, 0.25, 0}));
  CHECK(same(gradient_at([](const Tensor& x) { return relu(x) + abs(x); }, 0), 0));
  CHECK(same(gradient_at([](const Tensor& x) { return gelu(x); }, {-infinity, infinity}), {0, 1}));
  CHECK(same(gradient_at([](const Tensor& x) { return where(x > 0, sqrt(x), 3 * x); }, 0), not_a_number));
  CHECK(
      same(gradient_at([](const Tensor& x) { return where(x > 0, sqrt(where(x > 0, x, 1)), 3 * x); }, 0), 3));
  CHECK(same(
      gradient_at([](const Tensor& x) { return take(x, tensor({1, 1, 0})) * tensor({2, 5, 1}); }, {9, 9, 9}),
      {1, 7, 0}));
  CHECK(same(gradient_at([](const Tensor& x) { return x * zeros({0, 2}); }, {1, 2}), {0, 0}));
}
