#include <complex>
#include <reel/ops/products.hpp>
#include <string>

#include "test/support/testing.hpp"

using namespace std::complex_literals;

TEST_CASE("einsum takes tensors, variables and lists, and promotes their dtypes", "[einsum]") {
  const Tensor a = tensor({{1, 2}, {3, 4}}, int8);
  const Variable v(tensor({1.0, -1.0}));
  CHECK(same(einsum("ij,j", a, v), tensor({-1.0, -1.0})));
  CHECK(same(einsum(std::string("i, i ->"), v, v), 2));
  CHECK(same(einsum("ij,jk,kl", {a, a, a}), tensor({{37, 54}, {81, 118}}, int8)));
  CHECK(same(einsum("", tensor(3)), 3));
  // The intermediate product is past float16's range.
  const Tensor large = full({2, 2}, 1024, float16);
  CHECK(
      same(einsum("ij,jk,kl", large, large, full({2, 9}, 1.0 / 1024, float16)), full({2, 9}, 4096, float16)));
}

TEST_CASE("einsum never forms a vast intermediate that another order avoids", "[einsum]") {
  constexpr std::int64_t n = 1 << 18;  // n by n would be 512 GB
  const Tensor tall = broadcast_to(ones({}, float64), {n, 2});
  const Tensor square = tensor({{0, 1}, {1, 0}}, float64);
  CHECK(same(einsum("ia,ja,jb->ib", tall, tall, tall)(-1), {2 * n, 2 * n}));
  CHECK(same(einsum("ia,ja->a", tall, tall), {n * n, n * n}));
  CHECK(same(einsum("ia,ja,jb,bc,cd,de,ef,fg,gh,hk->ik",
                    {tall, tall, tall, square, square, square, square, square, square, square})(-1),
             {2 * n, 2 * n}));
}

TEST_CASE("einsum sums nothing to zeros", "[einsum]") {
  dirty_allocator();
  CHECK(same(einsum("ij,jk,k", zeros({2, 0}), zeros({0, 3}), ones({3})), {0, 0}));
  CHECK(same(einsum("ij,ij->i", ones({2, 1}), zeros({2, 0})), {0, 0}));
}

TEST_CASE("einsum says what is wrong with its subscripts", "[einsum]") {
  const Tensor a = ones({2, 3});
  CHECK_ERROR(ValueError, einsum("ij,jk", a), "einsum", "\"ij,jk\"", "2 operands", "are 1");
  CHECK_ERROR(ValueError, einsum("", std::vector<Tensor>{}), "einsum", "are 0");
  for (const char* subscripts : {"i1", "i..j", "ij-", "ij->i->i", "ij->i,j", "ij>i"})
    CHECK_ERROR(ValueError, einsum(subscripts, a), "einsum", subscripts, "other than letters");
  CHECK_ERROR(ValueError, einsum("...i...", a), "more than one ellipsis");
  CHECK_ERROR(ValueError, einsum("ij->ii", a), "output repeats i");
  CHECK_ERROR(ValueError, einsum("ij->k", a), "no operand has the output's k");
  CHECK_ERROR(ValueError, einsum("...j->j", a), "output needs \"...\"");
  CHECK_ERROR(ShapeError, einsum("i", a), "operand 0 has 1 subscripts", "[2, 3]");
  CHECK_ERROR(ShapeError, einsum("ijk...", a), "operand 0 has 3 subscripts");
  CHECK_ERROR(ShapeError, einsum("ii", ones({1, 3})), "i repeats", "1 and 3");
  CHECK_ERROR(ShapeError, einsum("ij,jk", a, a), "j has length 2 in operand 1", "but 3");
  CHECK_ERROR(ShapeError, einsum("...,...", a, ones({2})), "... has length 2");
}

TEST_CASE("only vecdot and vdot conjugate", "[einsum]") {
  const Tensor z = tensor({1.0i, 2.0});
  CHECK(same(vecdot(z, z), 5));
  CHECK(same(vdot(z, z), 5));
  CHECK(same(dot(z, z), 3));
  CHECK(same(inner(z, z), 3));
}

TEST_CASE("summed axes never broadcast outside einsum", "[einsum]") {
  const Tensor a = ones({2, 3});
  CHECK_ERROR(ShapeError, vecdot(a, ones({2, 1})), "vecdot", "[2, 3]", "[2, 1]", "3 and 1");
  CHECK_ERROR(ShapeError, vecdot(a, ones({4, 3})), "vecdot", "2 and 4");
  CHECK_ERROR(ShapeError, vdot(a, ones({1})), "vdot", "[2, 3]");
  CHECK_ERROR(ShapeError, tensordot(a, ones({1, 3}), 1), "tensordot", "3 and 1");
  CHECK_ERROR(ShapeError, tensordot(a, a, 3), "tensordot", "3 axes");
  CHECK_ERROR(ShapeError, tensordot(a, a, {0, 1}, 0), "tensordot", "pairs");
  CHECK_ERROR(ShapeError, tensordot(a, a, {0, -2}, {0, 1}), "tensordot", "twice");
  CHECK_ERROR(ValueError, tensordot(a, a, {}, {}), "tensordot", "all axes or none");
  CHECK_ERROR(ShapeError, dot(a, ones({4, 3, 2})), "dot", "ambiguous");
}

TEST_CASE("a long float32 sum down the columns keeps its digits", "[einsum][kernels]") {
  // Beside 2^35, a running sum of blocks would drop each block's 1024.
  constexpr std::int64_t n = 1 << 18;
  constexpr double first = 1LL << 35;
  const Tensor columns = concat({full({1, 2}, first), ones({n, 2})});
  CHECK(near(vecdot(columns, ones({n + 1, 1}), 0), full({2}, first + n), 5e-7));
}
