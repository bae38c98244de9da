#include <cfloat>
#include <complex>
#include <numbers>
#include <reel/dtype_info.hpp>

#include "test/support/testing.hpp"

TEST_CASE("new tensors never show stale memory", "[creation]") {
  dirty_allocator();
  CHECK(!any(empty({40, 50})));
  CHECK(!any(empty_like(ones({300}))));
  CHECK(same(sum(eye(40, 50, 20)), 30));
  CHECK(same(sum(diag_embed(ones({3, 20}), -2)), 60));
}

TEST_CASE("evenly spaced values hit their ends", "[creation]") {
  const Tensor tenths = linspace(0.1, 0.7, 7, float64);
  CHECK(same(tenths(Slice({}, {}, 6)), {0.1, 0.7}));
  CHECK(same(linspace(-DBL_MAX, DBL_MAX, 3, float64), {-DBL_MAX, 0, DBL_MAX}));
  CHECK(same(linspace(3, 9, 1), tensor({3.0})));
  CHECK(same(linspace(-1, 1, 4, int8), {-1, -1, 0, 1}));
  CHECK(same(linspace(0, 100000, 100001), arange(100001, float32)));
  CHECK(same(logspace(0, 3, 4, int32), {1, 10, 100, 1000}));

  CHECK_ERROR(ValueError, linspace(0, 1, -1), "linspace", "-1");
  CHECK_ERROR(DTypeError, linspace(0, 300, 2, uint8), "linspace", "300", "uint8");
  CHECK_ERROR(DTypeError, logspace(std::complex(0.0, 1.0), 1, 2, float32), "logspace", "complex");
}

TEST_CASE("creation errors give the function and the rule", "[creation]") {
  CHECK_ERROR(ShapeError, eye(-1), "eye", "negative");
  CHECK_ERROR(DTypeError, full_like(zeros({1}, uint8), 256), "full_like", "256");
  CHECK_ERROR(IndexError, one_hot(tensor({0, 3}), 3), "one_hot", "index 3", "3 classes");
  CHECK_ERROR(IndexError, one_hot(tensor({-1}), 3), "one_hot", "index -1");
  CHECK_ERROR(DTypeError, one_hot(ones({2}), 3), "one_hot", "float32");
  CHECK_ERROR(ShapeError, meshgrid({ones({2}), ones({2, 2})}), "meshgrid", "[2, 2]");
  CHECK_ERROR(DTypeError, astype(ones({1}, complex64), float32), "astype", "imaginary");
}

TEST_CASE("each dtype knows its limits", "[dtype]") {
  const auto limits = [](DType dtype) {
    const FloatInfo info = finfo(dtype);
    return std::vector<double>{static_cast<double>(info.bits), info.eps, info.max, info.min,
                               info.smallest_normal};
  };
  CHECK(limits(float16) == std::vector<double>{16, 0x1p-10, 65504, -65504, 0x1p-14});
  CHECK(limits(bfloat16) == std::vector<double>{16, 0x1p-7, 0x1.fep127, -0x1.fep127, FLT_MIN});
  CHECK(limits(complex64) == std::vector<double>{32, FLT_EPSILON, FLT_MAX, -FLT_MAX, FLT_MIN});
  CHECK(limits(float64) == std::vector<double>{64, DBL_EPSILON, DBL_MAX, -DBL_MAX, DBL_MIN});
  CHECK(finfo(complex128).dtype == float64);
  CHECK(iinfo(uint8).max == 255);
  CHECK(iinfo(uint8).min == 0);
  CHECK(iinfo(int16).max == INT16_MAX);
  CHECK(iinfo(int64).min == INT64_MIN);
  CHECK_ERROR(DTypeError, finfo(int32), "finfo", "int32");
  CHECK_ERROR(DTypeError, iinfo(bool_), "iinfo", "bool");
  CHECK(constants::e == std::numbers::e);
  CHECK(constants::pi == std::numbers::pi);
}

TEST_CASE("questions about dtypes have the answers that ops give", "[dtype]") {
  for (const DType first : all_dtypes) {
    const Tensor x = zeros({}, first);
    CHECK(result_type(x, 1) == (x + 1).dtype());
    CHECK(result_type(0.5, first, true) == (x * 0.5).dtype());
    CHECK(result_type(x, std::complex(0.0, 1.0)) == (x * std::complex(0.0, 1.0)).dtype());
    for (const DType second : all_dtypes) CHECK(result_type(x, second) == (x + zeros({}, second)).dtype());
  }
  CHECK(can_cast(uint8, int16));
  CHECK(!can_cast(uint8, int8));
  CHECK(!can_cast(float64, complex64));
  CHECK(isdtype(uint8, DTypeKind::integral));
  CHECK(!isdtype(uint8, DTypeKind::signed_integer));
  CHECK(!isdtype(bool_, DTypeKind::numeric));
  CHECK(isdtype(bfloat16, {DTypeKind::boolean, DTypeKind::real_floating}));
  CHECK(!isdtype(complex64, {DTypeKind::unsigned_integer, DTypeKind::real_floating}));
}
