// Results that outgrow the caches are written past them, by kernels of their own.
#include <unistd.h>

#include <algorithm>

#include "test/support/testing.hpp"

namespace {

/// So many that one operand and the result do not fit the last-level cache, with a ragged end.
std::int64_t streamed_size(DType dtype) {
  std::int64_t cache = 32 << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  cache = std::max<std::int64_t>(cache, sysconf(_SC_LEVEL3_CACHE_SIZE));
#endif
  return cache / 2 / static_cast<std::int64_t>(itemsize(dtype)) + 1031;
}

template <class T, class Expected>
std::int64_t count_wrong(const Tensor& result, const Expected& expected) {
  const T* values = result.data<T>();
  std::int64_t wrong = 0;
  for (std::int64_t i = 0, size = result.size(); i < size; ++i)
    wrong += values[i] != static_cast<T>(expected(i % 1009)) ? 1 : 0;
  return wrong;
}

template <class T>
void check_streamed(DType dtype) {
  const std::int64_t size = streamed_size(dtype);
  const Tensor x = flatten(contiguous(broadcast_to(arange(1009).to(dtype), {size / 1009 + 2, 1009})));
  const Tensor a = x(Slice(0, size));
  const Tensor next = x(Slice(1, size + 1));  // not aligned
  CHECK(count_wrong<T>(a * next, [](std::int64_t i) { return i * ((i + 1) % 1009); }) == 0);
  CHECK(count_wrong<T>(500 - a, [](std::int64_t i) { return 500 - i; }) == 0);
  CHECK(count_wrong<T>(-x(Slice({}, {}, -1)), [](std::int64_t i) { return i - 1008; }) == 0);
}

}  // namespace

TEST_CASE("results larger than the caches are whole", "[elementwise][kernels][threads]") {
  const ThreadCount several(3);
  check_streamed<float>(float32);
  check_streamed<double>(float64);
  const std::int64_t size = streamed_size(float32);
  const Tensor mixed = full({size}, 3, bfloat16) * full({size}, 0.5F);
  CHECK(count_wrong<float>(mixed, [](std::int64_t /*i*/) { return 1.5; }) == 0);
}
