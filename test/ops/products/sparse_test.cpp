#include <iomanip>
#include <reel/fmt.hpp>
#include <reel/ops/indexing.hpp>
#include <reel/sparse.hpp>
#include <sstream>

#include "test/support/testing.hpp"

namespace {

/// [[0, 5, 0, 0], [0, 0, 0, 0], [3, 0, 0, 0]], with a stored zero in the last corner.
SparseMatrix example() {
  return SparseMatrix::from_coo(tensor({2, 0, 2, 0, 2}, int32), tensor({3, 1, 0, 1, 3}, uint8),
                                tensor({1.0, 2.0, 3.0, 3.0, -1.0}), {3, 4});
}

template <class Matrix>
constexpr bool takes_bare_list = requires(Matrix x, std::int64_t n) { x({0, n}); };
static_assert(!takes_bare_list<SparseMatrix>, "a list of rows would pass for a Slice");

}  // namespace

TEST_CASE("COO entries are sorted and summed", "[sparse]") {
  const SparseMatrix x = example();
  CHECK(x.shape() == Shape{3, 4});
  CHECK(x.shape(-1) == 4);
  CHECK(x.nnz() == 3);
  CHECK(same(x.row_offsets(), tensor({0, 1, 1, 3})));
  CHECK(same(x.row_indices(), tensor({0, 2, 2})));
  CHECK(same(x.column_indices(), tensor({1, 0, 3})));
  CHECK(same(x.values(), tensor({5.0, 3.0, 0.0})));
  CHECK(same(x.to(int8).values(), tensor({5, 3, 0}, int8)));
  CHECK(same(transpose(x).row_offsets(), {0, 1, 2, 2, 3}));
  CHECK(same(transpose(x).column_indices(), {2, 0, 2}));
  CHECK(same(x(tensor({false, true, true})).to_dense(), {{0, 0, 0, 0}, {3, 0, 0, 0}}));
  CHECK(x(Slice(2, 1)).shape() == Shape{0, 4});
}

TEST_CASE("a sparse matrix refuses parts that do not fit", "[sparse]") {
  const Tensor two = tensor({0, 1});
  const Tensor values = ones({2});
  const auto csr = [&](const Literal& offsets, const Literal& columns) {
    return SparseMatrix::from_csr(tensor(offsets), tensor(columns), values, {2, 3});
  };
  CHECK(same(csr({0, 1, 2}, {2, 2}).to_dense(), {{0, 0, 1}, {0, 0, 1}}));
  CHECK_ERROR(ShapeError, csr({0, 2}, {0, 1}), "from_csr", "[2]", "needs [3]");
  CHECK_ERROR(ValueError, csr({1, 1, 2}, {0, 1}), "from_csr", "from 1 to 2");
  CHECK_ERROR(ValueError, csr({0, 1, 1}, {0, 1}), "from_csr", "from 0 to 1");
  CHECK_ERROR(ValueError, csr({0, 3, 2}, {0, 1}), "from_csr", "fall", "row 1");
  CHECK_ERROR(ValueError, csr({0, 0, 2}, {1, 1}), "from_csr", "row 1", "ascend");
  CHECK_ERROR(IndexError, csr({0, 1, 2}, {0, 3}), "from_csr", "column indices", "[0, 3)");
  CHECK_ERROR(DTypeError, csr({0.0, 1.0, 2.0}, {0, 1}), "from_csr", "row offsets", "integers");
  CHECK_ERROR(IndexError, SparseMatrix::from_coo(-two, two, values, {2, 2}), "from_coo", "row indices", "-1");
  CHECK_ERROR(ShapeError, SparseMatrix::from_coo(two, two, ones({3}), {2, 2}), "from_coo", "[2]", "[3]");
  CHECK_ERROR(ShapeError, SparseMatrix::from_coo(two, two, values, {2, -2}), "from_coo", "negative");
  CHECK_ERROR(ShapeError, SparseMatrix::from_dense(values), "from_dense", "two axes");
  CHECK_ERROR(ShapeError, example().with_values(values), "with_values", "[2]", "[3]");
  CHECK_ERROR(IndexError, example()(tensor({3})), "index 3");
  CHECK_ERROR(ShapeError, example()(tensor(0)), "vector");
  CHECK_ERROR(ShapeError, matmul(example(), values), "matmul", "[3, 4]", "4 and 2");
  CHECK_ERROR(ShapeError, sampled_matmul(ones({3, 2}), ones({2, 5}), example()), "sampled_matmul", "[3, 4]");
  CHECK_ERROR(ValueError, matmul(values, SparseMatrix()), "matmul", "undefined");
}

TEST_CASE("entries that are not stored take no part in a product", "[sparse]") {
  dirty_allocator();
  CHECK(same(matmul(example(), tensor({1.0, 2.0, infinity, 1.0})), {10, 0, 3}));
  CHECK(same(matmul(tensor({1.0, not_a_number, 2.0}), example()), {6, 5, 0, 0}));
  CHECK(same(matmul(SparseMatrix::from_dense(zeros({2, 3})), ones({3, 5})), zeros({2, 5})));
  CHECK(matmul(example(), ones({4}, float64)).dtype() == float64);
}

TEST_CASE("nothing sparse costs rows times columns", "[sparse]") {
  constexpr std::int64_t n = 1 << 19;  // n by n would be 1 TB
  const SparseMatrix x =
      SparseMatrix::from_coo(tensor({n - 1, 7}), tensor({3, n - 1}), tensor({2.0, 3.0}), {n, n});
  const Tensor w = arange(n, float32);
  CHECK(same(matmul(x(tensor({-1, 0, 7})), w), {6, 0, 3 * (n - 1)}));
  CHECK(same(matmul(transpose(x)(Slice(3, 5)), w), {2 * (n - 1), 0}));

  GradientTape tape;
  tape.watch(w);
  tape.watch(x.values());
  const auto gradients = tape.gradient(sum(matmul(x, w)), {w, x.values()});
  CHECK(same(gradients[0](tensor({3, 4, -1})), {2, 0, 3}));
  CHECK(same(gradients[1], {n - 1, 3}));
}

TEST_CASE("large sparse products are right, with the same bits on any number of threads",
          "[sparse][kernels]") {
  // The wide one has long rows; the tall one has long columns.
  for (const Shape& shape : {Shape{40, 2500}, Shape{2500, 40}}) {
    const Tensor dense = relu(sample(shape) + 0.6);
    const SparseMatrix x = SparseMatrix::from_dense(dense);
    for (const std::int64_t width : {1, 3, 19}) {
      CAPTURE(shape, width);
      const Tensor right = sample({shape[1], width}, float64, 2);
      const Tensor left = sample({shape[0], width}, float64, 3);
      const auto products = [&](int threads) {
        const ThreadCount scope(threads);
        return std::array{matmul(x, right), matmul(transpose(left), x),
                          sampled_matmul(left, transpose(right), x).values()};
      };
      const std::array expected{matmul(dense, right), matmul(transpose(left), dense),
                                matmul(left, transpose(right))(dense != 0)};
      const std::array alone = products(1);
      const std::array shared = products(3);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        CHECK(near(alone[i], expected[i], 1e-12));
        CHECK(same(shared[i], alone[i]));
      }
    }
  }
}

TEST_CASE("long float32 sparse sums keep their digits", "[sparse]") {
  constexpr std::int64_t n = 1 << 17;
  const SparseMatrix column = SparseMatrix::from_dense(full({n, 1}, 0.1));
  // A running float32 sum is off by a thousandth.
  for (const std::int64_t width : {1, 4}) {
    CHECK(near(matmul(ones({width, n}), column), full({width, 1}, 0.1 * n), 2e-6));
    CHECK(near(matmul(transpose(column), ones({n, width})), full({1, width}, 0.1 * n), 2e-6));
  }
}

TEST_CASE("a sparse matrix prints its entries", "[sparse]") {
  std::ostringstream out;
  out << example().to(int32) << '|' << SparseMatrix();
  CHECK(out.str() == "sparse int32 [3, 4] with 3 stored\n  (0, 1) 5\n  (2, 0) 3\n  (2, 3) 0|undefined");
  CHECK(to_string(example().to(int32), {.threshold = 2, .edge_items = 1}) ==
        "sparse int32 [3, 4] with 3 stored\n  (0, 1) 5\n  ...\n  (2, 3) 0");

  const SparseMatrix fraction = SparseMatrix::from_dense(tensor({{0.0, 0.123456}}));
  const std::string two_digits = "sparse float32 [1, 2] with 1 stored\n  (0, 1) 0.12";
  CHECK(fmt::format("{:.2}", fraction) == two_digits);
  std::ostringstream rounded;
  rounded << std::setprecision(2) << fraction;
  CHECK(rounded.str() == two_digits);
}
