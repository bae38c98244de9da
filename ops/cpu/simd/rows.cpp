// Softmax and cross-entropy.
#include <algorithm>
#include <cmath>

#include "lib/core/kernels/rows.hpp"
#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/map_kernel.hpp"
#include "ops/cpu/simd/products.hpp"
#include "ops/cpu/simd/reduce_row.hpp"
#include "ops/cpu/simd/shuffles.hpp"

namespace reel::simd {
namespace {

using namespace cpu;
using detail::RowKind;

/// Rows up to this long go side by side in the lanes.
constexpr std::int64_t short_row = 16;

/// Quicker than functor::Maximum, as it passes over NaN, which the sum of exponentials then meets.
struct Larger {
  template <class V>
  static V apply(V so_far, V next) {
    return math::greater(next, so_far);
  }
};

/// The sum of exp(x - shift), whose terms also go to `terms` unless that is null. Meanwhile it asks for the
/// elements `ahead` of both, so that memory is not idle while this computes.
template <class T>
T sum_of_exponentials(T* terms, const T* x, std::int64_t length, T shift, std::int64_t ahead) {
  constexpr std::int64_t block = 1024;  // beyond which float would lose digits
  double total = 0;
  for (std::int64_t start = 0; start < length; start += block) {
    Vector<T> partial(0);
    for_each_vector<T>(std::min(block, length - start), [&](std::int64_t at, auto access) {
      __builtin_prefetch(x + start + at + ahead, 0, 2);
      if (terms != nullptr) __builtin_prefetch(terms + start + at + ahead, 0, 2);
      // An underflow in the spare lanes would be slow.
      const Vector<T> term = math::exp(access.load(x + start + at, shift) - Vector<T>(shift));
      partial = partial + access.keep(term);
      if (terms != nullptr) access.store(terms + start + at, term);
    });
    total += sum_lanes(partial);
  }
  return static_cast<T>(total);
}

template <RowKind kind, class T>
void long_row(const Rows<T>& rows, std::int64_t row) {
  const std::int64_t length = rows.length;
  const T* x = rows.x + row * length;
  const T largest = reduce_row<Larger>(x, length);
  const std::int64_t ahead = row + 1 < rows.count ? length : 0;  // beyond the last row may be unmapped
  if constexpr (kind == RowKind::cross_entropy) {
    rows.result[row] = std::log(sum_of_exponentials<T>(nullptr, x, length, largest, ahead)) -
                       (x[rows.labels[row]] - largest);
  } else if constexpr (kind == RowKind::log_softmax) {
    T* result = rows.result + row * length;
    const Vector<T> log_total(std::log(sum_of_exponentials<T>(nullptr, x, length, largest, ahead)));
    for_each_vector<T>(length, [&](std::int64_t at, auto access) {
      access.store(result + at, (access.load(x + at) - Vector<T>(largest)) - log_total);
    });
  } else {
    T* result = rows.result + row * length;
    const T factor = kind == RowKind::softmax ? 1 : rows.factors[row];
    const Vector<T> scale(factor / sum_of_exponentials(result, x, length, largest, ahead));
    for_each_vector<T>(length, [&](std::int64_t at, auto access) {
      access.store(result + at, access.load(result + at) * scale);
    });
    if constexpr (kind != RowKind::softmax) result[rows.labels[row]] -= factor;
  }
}

/// The `count` rows from `first` on, one in each lane.
template <RowKind kind, class T>
void short_rows(const Rows<T>& rows, std::int64_t first, std::int64_t count) {
  const std::int64_t length = rows.length;
  const T* x = rows.x + first * length;
  std::array<T, short_row * lanes<T>> turned;
  const auto column = [&](std::int64_t j) { return turned.data() + j * lanes<T>; };
  pad_and_transpose(turned.data(), lanes<T>, Block<T>{x, length, count, 1, length});
  Vector<T> largest = load(column(0));
  for (std::int64_t j = 1; j < length; ++j) largest = functor::Maximum::apply(largest, load(column(j)));
  std::array<T, lanes<T>> by_row{};
  for (std::int64_t i = 0; rows.labels != nullptr && i < count; ++i)
    by_row[i] = static_cast<T>(rows.labels[first + i]);
  const Vector<T> labels = load(by_row.data());
  const auto is_label = [&](std::int64_t j) { return labels == Vector<T>(static_cast<T>(j)); };

  constexpr bool takes_logs = kind == RowKind::log_softmax || kind == RowKind::cross_entropy;
  Vector<T> total(0);
  Vector<T> labelled(0);
  for (std::int64_t j = 0; j < length; ++j) {
    const Vector<T> shifted = load(column(j)) - largest;
    const Vector<T> term = math::exp(shifted);
    total = total + term;
    labelled = math::select(is_label(j), shifted, labelled);
    store(column(j), takes_logs ? shifted : term);
  }
  const AnyVector access{count};
  const auto is_ignored = labels < Vector<T>(0);
  if constexpr (kind == RowKind::cross_entropy) {
    access.store(rows.result + first, math::select(is_ignored, Vector<T>(0), math::log(total) - labelled));
  } else {
    const Vector<T> factor =
        kind == RowKind::cross_entropy_gradient ? access.load(rows.factors + first) : Vector<T>(1);
    const Vector<T> shared = takes_logs ? math::log(total) : divide(factor, total);
    for (std::int64_t j = 0; j < length; ++j) {
      Vector<T> values = takes_logs ? load(column(j)) - shared : load(column(j)) * shared;
      if constexpr (kind == RowKind::cross_entropy_gradient)
        values = math::select(is_ignored, Vector<T>(0), math::select(is_label(j), values - factor, values));
      store(column(j), values);
    }
    transpose(rows.result + first * length, length, Block<T>{turned.data(), count, length, 1, lanes<T>});
  }
}

template <RowKind kind, class T>
[[gnu::flatten]] void each_row(const Rows<T>& given) {
  const Rows<T> rows = given;
  if (rows.length <= short_row) {
    for (std::int64_t first = 0; first < rows.count; first += lanes<T>)
      short_rows<kind>(rows, first, std::min(lanes<T>, rows.count - first));
    return;
  }
  const std::int64_t results = kind == RowKind::cross_entropy ? 1 : rows.length;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    if (rows.labels != nullptr && rows.labels[row] < 0) {
      std::fill_n(rows.result + row * results, results, 0);
    } else {
      long_row<kind>(rows, row);
    }
  }
}

template <class T>
void install(FloatKernels<T>& kernels) {
  kernels.rows = {each_row<RowKind::softmax, T>, each_row<RowKind::log_softmax, T>,
                  each_row<RowKind::cross_entropy, T>, each_row<RowKind::cross_entropy_gradient, T>};
}

}  // namespace

void install_rows(KernelTable& table) {
  install(table.of_float);
  install(table.of_double);
}

}  // namespace reel::simd
