#include <algorithm>

#include "test/support/testing.hpp"

TEST_CASE("reshape keeps row-major order from every layout", "[manipulation][kernels]") {
  const std::vector<Shape> targets{{120},        {6, 20},    {20, 6}, {2, 3, 4, 5},
                                   {5, 1, 4, 6}, {4, 30, 1}, {3, 40}, {10, 12}};
  for (const DType dtype : {uint8, float32, float64}) {
    const Tensor base = reshape(arange(240, dtype), {2, 3, 8, 5});
    for (const Tensor& half : {base(colon, colon, Slice(0, 4)), base(colon, colon, Slice({}, {}, -2))}) {
      std::vector<int> order{0, 1, 2, 3};
      do {
        const Tensor x = transpose(half, order);
        const std::vector<int> values = x.to_vector<int>();
        for (const Shape& shape : targets) CHECK(reshape(x, shape).to_vector<int>() == values);
      } while (std::ranges::next_permutation(order).found);
    }
  }
  CHECK(same(reshape(broadcast_to(tensor({1, 2}), {2, 2}), {-1}), {1, 2, 1, 2}));
}

TEST_CASE("a transposing copy puts every element in its place", "[manipulation][kernels]") {
  for (const DType dtype : {int32, float32, float64}) {
    std::vector<int> expected;
    for (int image = 0; image < 3; ++image) {
      for (int column = 0; column < 131; ++column) {
        for (int row = 0; row < 70; ++row) expected.push_back((image * 70 + row) * 131 + column);
      }
    }
    CHECK(contiguous(matrix_transpose(reshape(arange(3 * 70 * 131, dtype), {3, 70, 131}))).to_vector<int>() ==
          expected);
  }
}

TEST_CASE("views share their elements", "[manipulation]") {
  const Tensor x = zeros({4, 6, 50});
  reset_peak_memory();
  CHECK(reshape(x, {-1, 25}).shape() == Shape{48, 25});
  CHECK(reshape(transpose(x, {2, 0, 1}), {5, 10, 24}).strides() == Shape{10, 1, 50});
  CHECK(moveaxis(x, 0, -1).shape() == Shape{6, 50, 4});
  CHECK(flatten(x, 1).shape() == Shape{4, 300});
  CHECK(expand_dims(x, -1).shape() == Shape{4, 6, 50, 1});
  CHECK(squeeze(x(Slice(0, 1), newaxis)).shape() == Shape{6, 50});
  CHECK(broadcast_to(x, {9, 4, 6, 50}).strides() == Shape{0, 300, 50, 1});
  CHECK(unstack(x)[1].data<float>() == x.data<float>() + 300);
  CHECK(memory_stats().peak_bytes_in_use == memory_stats().bytes_in_use);
}

TEST_CASE("shape errors give the op, the shapes and the rule", "[manipulation]") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(ShapeError, reshape(x, {4}), "reshape", "[2, 3]", "[4]", "6 and 4");
  CHECK_ERROR(ShapeError, reshape(x, {-1, 4}), "reshape", "-1");
  CHECK_ERROR(ShapeError, reshape(x, {-1, -1}), "reshape", "one -1");
  CHECK_ERROR(ShapeError, reshape(zeros({0}), {0, -1}), "reshape");
  CHECK_ERROR(ShapeError, transpose(x, {0, 0}), "transpose", "twice");
  CHECK_ERROR(ShapeError, transpose(x, 0), "transpose", "all 2 axes");
  CHECK_ERROR(ShapeError, squeeze(x, 0), "squeeze", "axis 0");
  CHECK_ERROR(ShapeError, flatten(x, 1, 0), "flatten");
  CHECK_ERROR(ShapeError, broadcast_to(x, {3}), "broadcast_to", "[2, 3]", "[3]");
  CHECK_ERROR(ShapeError, concat({x, ones({2, 4})}), "concat", "[2, 3]", "[2, 4]");
  CHECK_ERROR(ShapeError, stack({x, ones({3})}), "stack", "[3]");
  CHECK_ERROR(ValueError, concat({}), "concat", "no tensors");
}

TEST_CASE("tensors join and come apart", "[manipulation]") {
  const Tensor x = tensor({{1, 2}, {3, 4}});
  CHECK(same(concat({x, zeros({2, 0}), transpose(x)}, -1),
             tensor({{1.0, 2.0, 1.0, 3.0}, {3.0, 4.0, 2.0, 4.0}})));
  CHECK(same(stack({x(0), x(1)}, 1), transpose(x)));
  CHECK(same(unstack(x, 1).at(1), {2, 4}));
  CHECK(unstack(zeros({0, 2})).empty());
}

TEST_CASE("basic indexing follows Python", "[indexing]") {
  const Tensor x = arange(6);
  CHECK(same(x(-1), 5));
  CHECK(same(x(Slice(1, 100, 2)), {1, 3, 5}));
  CHECK(same(x(Slice(-100, -4)), {0, 1}));
  CHECK(same(x(Slice({}, {}, -1)), {5, 4, 3, 2, 1, 0}));
  CHECK(same(x(Slice(4, 0, -3)), {4, 1}));
  CHECK(same(x(Slice(100, -100, INT64_MIN)), {5}));
  CHECK(x(Slice(4, 2)).shape() == Shape{0});
  CHECK(x(Slice(2, 4, -1)).shape() == Shape{0});
  CHECK(zeros({0})(Slice({}, {}, -1)).shape() == Shape{0});
  CHECK(same(reshape(x, {1, 2, 3})(ellipsis, newaxis, 2), {{{2}, {5}}}));

  CHECK_ERROR(IndexError, x(6), "index 6", "axis 0", "[6]");
  CHECK_ERROR(IndexError, x(-7), "index -7");
  CHECK_ERROR(IndexError, x(SIZE_MAX), "out of range");
  CHECK_ERROR(IndexError, x(0, 0), "2 indices", "[6]");
  CHECK_ERROR(IndexError, x(Slice(0, 1, 0)), "step");
  CHECK_ERROR(IndexError, x(ellipsis, ellipsis), "ellipsis");
}

TEST_CASE("integer tensors index as in NumPy", "[indexing]") {
  const Tensor x = reshape(arange(24), {2, 3, 4});
  const Tensor ids = tensor({-1, 0});
  CHECK(same(x(0, Slice(1, 3), ids), {{7, 11}, {4, 8}}));
  CHECK(same(x(colon, 1, ids), {{7, 4}, {19, 16}}));
  CHECK(same(x(ids, colon, ids), {{15, 19, 23}, {0, 4, 8}}));
  CHECK(same(x(colon, ids, ids(colon, newaxis)), {{{11, 3}, {8, 0}}, {{23, 15}, {20, 12}}}));
  CHECK(same(x(ids, ids, ids), {23, 0}));
  CHECK(same(x(newaxis, ids, 2), {{{20, 21, 22, 23}, {8, 9, 10, 11}}}));
  CHECK(same(take(x(0), tensor({{3}, {0}}, uint8), 1), {{{3}, {0}}, {{7}, {4}}, {{11}, {8}}}));
  const Tensor vast = broadcast_to(x(colon, newaxis, 0), {2, 1LL << 40, 4});
  CHECK(same(take(vast, ids, 1), broadcast_to(x(colon, newaxis, 0), {2, 2, 4})));
  CHECK(same(take(transpose(reshape(arange(3000), {3, 1000})), ids), {{999, 1999, 2999}, {0, 1000, 2000}}));
  CHECK(take(x, zeros({0}, int64), 1).shape() == Shape{2, 0, 4});

  CHECK_ERROR(IndexError, take(x, tensor({2})), "take", "index 2", "length 2");
  CHECK_ERROR(IndexError, x(ids, tensor({0, 3})), "index 3", "axis 1");
  CHECK_ERROR(ShapeError, x(ids, tensor({0, 1, 2})), "index", "[2]", "[3]");
  CHECK_ERROR(DTypeError, x(tensor({0.0})), "integers", "float32");
}
