// Kernels that combine the elements of rows or columns.
#include <algorithm>
#include <array>

#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/reduce_row.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

/// Short rows are folded a vector's worth at a time, by the tree that `reduce_row` has for one. Returns how
/// many it took: the spare lanes read into the next rows, so the last ones are left.
template <class F, class T>
std::int64_t along_short_rows(T* result, const T* x, std::int64_t rows, std::int64_t length) {
  const auto combine = [](Vector<T> a, Vector<T> b) { return F::apply(a, b); };
  const Vector<T> nothing(identity<F, T>());
  const std::int64_t last = (length - 1) / lanes<T> * lanes<T>;
  const Mask<T> in_row = first_lanes<T>(length - last);
  std::int64_t row = 0;
  for (; (row + lanes<T> - 1) * length + last + lanes<T> <= rows * length; row += lanes<T>) {
    Square<T> totals;
    REEL_UNROLLED
    for (int i = 0; i < lanes<T>; ++i) {
      const T* first = x + (row + i) * length;
      totals[i] = nothing;
      for (std::int64_t at = 0; at < last; at += lanes<T>) totals[i] = combine(totals[i], load(first + at));
      totals[i] = combine(totals[i], xsimd::select(in_row, load(first + last), nothing));
    }
    store(result + row, fold_each<T>(totals.data(), combine));
  }
  return row;
}

template <class F, class T>
[[gnu::flatten]] void along_rows(void* result, const void* given, std::int64_t rows, std::int64_t length) {
  const T* x = static_cast<const T*>(given);
  T* totals = static_cast<T*>(result);
  std::int64_t row = length < row_chains * lanes<T> ? along_short_rows<F>(totals, x, rows, length) : 0;
  for (; row < rows; ++row) totals[row] = reduce_row<F>(x + row * length, length);
}

template <class F, class T>
[[gnu::flatten, gnu::noinline]] void fold_rows_into(T* totals, const T* row, std::int64_t rows,
                                                    std::int64_t length, std::int64_t stride) {
  for (; rows >= 4; rows -= 4, row += 4 * stride) {
    for_each_vector<T>(length, [&](std::int64_t at, auto access) {
      const Vector<T> upper = F::apply(access.load(row + at), access.load(row + stride + at));
      const Vector<T> lower =
          F::apply(access.load(row + 2 * stride + at), access.load(row + 3 * stride + at));
      access.store(totals + at, F::apply(access.load(totals + at), F::apply(upper, lower)));
    });
  }
  for (; rows > 0; --rows, row += stride) {
    for_each_vector<T>(length, [&](std::int64_t at, auto access) {
      access.store(totals + at, F::apply(access.load(totals + at), access.load(row + at)));
    });
  }
}

/// Short rows without gaps are taken many at a time, as one long row.
template <class F, class T>
void down_columns(void* result, const void* given, std::int64_t rows, std::int64_t length,
                  std::int64_t stride) {
  constexpr std::int64_t joined = 16;
  constexpr std::int64_t longest = 15;
  const T* x = static_cast<const T*>(given);
  T* totals = static_cast<T*>(result);
  std::fill_n(totals, length, identity<F, T>());
  std::int64_t done = 0;
  if (stride == length && length <= longest && rows >= 4 * joined) {
    std::array<T, joined * longest> partial;
    std::fill_n(partial.data(), joined * length, identity<F, T>());
    fold_rows_into<F>(partial.data(), x, rows / joined, joined * length, joined * length);
    fold_rows_into<F>(totals, partial.data(), joined, length, length);
    done = rows / joined * joined;
  }
  fold_rows_into<F>(totals, x + done * stride, rows - done, length, stride);
}

template <class F, class T>
constexpr ReduceKernels reduction{along_rows<F, T>, down_columns<F, T>};

template <class T>
void install(FloatKernels<T>& kernels) {
  using namespace functor;
  kernels.reductions = {reduction<Add, T>, reduction<Multiply, T>, reduction<Minimum, T>,
                        reduction<Maximum, T>};
}

}  // namespace

void install_reductions(KernelTable& table) {
  install(table.of_float);
  install(table.of_double);
}

}  // namespace reel::simd
