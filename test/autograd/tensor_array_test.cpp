#include "reel/autograd/tensor_array.hpp"

#include "test/support/testing.hpp"

TEST_CASE("a TensorArray clears what is read, unless told not to", "[tensor_array]") {
  const Tensor rows = tensor({{1.0, -1.0}, {10.0, -10.0}});
  TensorArray clearing(float32, 2);
  clearing.unstack(rows);
  CHECK(same(clearing.read(0), {1, -1}));
  CHECK_ERROR(ValueError, clearing.read(0), "TensorArray::read", "element 0", "clear_after_read");
  CHECK_ERROR(ValueError, clearing.stack(), "TensorArray::stack", "cleared");
  clearing.write(0, rows(1));
  CHECK(same(clearing.read(0), {10, -10}));

  TensorArray keeping(float32, 2, {.clear_after_read = false});
  keeping.unstack(rows);
  for (int read = 0; read < 2; ++read) CHECK(same(keeping.read(0), {1, -1}));
}

TEST_CASE("a TensorArray overwrites, grows if dynamic, and reads zeros where nothing was written",
          "[tensor_array]") {
  TensorArray array(int64, 0, {.dynamic_size = true});
  CHECK(same(array.stack(), zeros({0}, int64)));
  array.write(2, tensor({1, 2}));
  array.write(2, tensor({3, 4}));
  array.scatter(tensor({3, 0}), tensor({{5, 6}, {7, 8}}));
  CHECK(array.size() == 4);
  CHECK(same(array.stack(), tensor({{7, 8}, {0, 0}, {3, 4}, {5, 6}})));
  CHECK(same(array.concat(), {7, 8, 0, 0, 3, 4, 5, 6}));
  CHECK(same(array.gather(tensor({2, 2, 1})), {{3, 4}, {3, 4}, {0, 0}}));
  CHECK(same(array.read(1), tensor({0, 0})));
  array.unstack(zeros({0, 2}, int64));
  CHECK(array.stack().shape() == Shape{0, 2});
  CHECK(array.concat().shape() == Shape{0});
  CHECK(same(TensorArray(float32, 1, {.element_shape = Shape{3}}).read(0), zeros({3})));
}

TEST_CASE("a TensorArray holds runs of different lengths", "[tensor_array]") {
  TensorArray array(int64, 3, {.infer_shape = false});
  array.split(arange(5), {2, 0, 3});
  CHECK(same(array.concat(), arange(5)));
  CHECK_ERROR(ShapeError, array.stack(), "TensorArray::stack", "[2]", "[0]");
  CHECK_ERROR(ShapeError, array.split(arange(5), {2, 3}), "TensorArray::split", "2 lengths", "size 3");
  CHECK_ERROR(ShapeError, array.split(arange(5), {2, 2, 2}), "TensorArray::split", "5 rows");
  CHECK_ERROR(ShapeError, array.split(arange(5), {3, -1, 3}), "TensorArray::split", "negative");
  CHECK_ERROR(ShapeError, TensorArray(int64, 2).split(arange(5), {2, 3}), "infer_shape");
  CHECK(same(array.read(2), {2, 3, 4}));
}

TEST_CASE("a TensorArray refuses bad use, and stays as it was", "[tensor_array]") {
  TensorArray array(float32, 2);
  CHECK_ERROR(ShapeError, array.read(0), "TensorArray::read", "not written");
  CHECK_ERROR(IndexError, array.write(2, ones({5})), "TensorArray::write", "dynamic_size");
  CHECK_FALSE(array.element_shape().has_value());
  array.write(0, ones({2}));
  CHECK_ERROR(ShapeError, array.write(1, ones({3})), "TensorArray::write", "[2]", "[3]");
  CHECK_ERROR(DTypeError, array.write(1, ones({2}, float64)), "float32", "float64");
  CHECK_ERROR(IndexError, array.write(-1, ones({2})), "negative");
  CHECK_ERROR(IndexError, array.read(-1), "TensorArray::read", "-1");
  CHECK_ERROR(IndexError, array.read(2), "size 2");
  CHECK_ERROR(IndexError, array.scatter(tensor({1, 2}), ones({2, 2})), "TensorArray::scatter", "2");
  CHECK_ERROR(ShapeError, array.unstack(ones({3, 2})), "TensorArray::unstack", "3 elements");
  CHECK_ERROR(ValueError, TensorArray(float32, -1), "TensorArray", "-1");
  CHECK(same(array.stack(), {{1, 1}, {0, 0}}));
}

TEST_CASE("gradients flow through a TensorArray's elements", "[tensor_array]") {
  const auto running_products = [](const Tensor& x) {
    TensorArray inputs(float32, 3);
    TensorArray outputs(float32, 3);
    inputs.unstack(x);
    outputs.write(0, sum(x));  // overwritten, and so without effect
    Tensor product = ones({});
    for (int i = 0; i < 3; ++i) outputs.write(i, product *= inputs.read(i));
    return outputs.stack();
  };
  CHECK(same(jacobian(running_products)(tensor({2.0, 3.0, 5.0})), {{1, 0, 0}, {3, 2, 0}, {15, 10, 6}}));
}
