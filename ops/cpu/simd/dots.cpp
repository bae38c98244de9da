// Products that read their large factor once, where it lies: with a vector, or with a few.
#include <algorithm>
#include <array>

#include "ops/cpu/simd/products.hpp"
#include "ops/cpu/simd/shuffles.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

/// Beyond this many terms in a vector's lanes, float would lose digits.
constexpr std::int64_t dot_block = 2048;

/// The ragged end of a run longer than a vector, read without a masked load: its last whole vector, with
/// zeros for the elements that were read before.
struct OverlappingVector {
  std::int64_t count;

  template <class T>
  Vector<T> load(const T* from) const {
    const std::int64_t repeated = lanes<T> - count;
    return xsimd::select(first_lanes<T>(repeated), Vector<T>(0), simd::load(from - repeated));
  }
};

/// The dot products of each of the `Many` rows with each of the `Few`. The first are the ones that come from
/// memory. With AVX-512, whose loads have time to spare, their successors `ahead` are asked for meanwhile.
template <class T, int Many, int Few>
[[gnu::always_inline]] inline std::array<T, Many * Few> dot_each(const std::array<const T*, Many>& many,
                                                                 const std::array<const T*, Few>& few,
                                                                 std::int64_t length, std::int64_t ahead) {
  constexpr int count = Many * Few;
  constexpr int padded = (count + lanes<T> - 1) / lanes<T> * lanes<T>;
  std::array<double, count> totals{};
  std::array<T, padded> parts;
  for (std::int64_t start = 0; start < length; start += dot_block) {
    std::array<Vector<T>, padded> sums;
    REEL_UNROLLED
    for (Vector<T>& sum : sums) sum = Vector<T>(0);
    const auto add = [&](std::int64_t at, auto access) {
      std::array<Vector<T>, Few> factors;
      REEL_UNROLLED
      for (int j = 0; j < Few; ++j) factors[j] = access.load(few[j] + start + at);
      REEL_UNROLLED
      for (int i = 0; i < Many; ++i) {
        if (Few > 1 && lanes<T> == line<T>) __builtin_prefetch(many[i] + start + at + ahead, 0, 2);
        const Vector<T> values = access.load(many[i] + start + at);
        REEL_UNROLLED
        for (int j = 0; j < Few; ++j) sums[i * Few + j] = multiply_add(values, factors[j], sums[i * Few + j]);
      }
    };
    const std::int64_t terms = std::min(dot_block, length - start);
    const std::int64_t whole = terms / lanes<T> * lanes<T>;
    for (std::int64_t at = 0; at < whole; at += lanes<T>) add(at, WholeVector{});
    if (whole < terms && !masks_are_free && length > lanes<T>) {
      add(whole, OverlappingVector{terms - whole});
    } else if (whole < terms) {
      add(whole, PartialVector{terms - whole});
    }
    REEL_UNROLLED
    for (int i = 0; i < padded; i += lanes<T>)
      store(&parts[i], fold_each<T>(&sums[i], [](Vector<T> a, Vector<T> b) { return a + b; }));
    if (length <= dot_block) break;
    for (int i = 0; i < count; ++i) parts[i] = static_cast<T>(totals[i] += parts[i]);
  }
  std::array<T, count> results;
  std::copy_n(parts.begin(), count, results.begin());
  return results;
}

/// Sums side by side, so that each addition need not wait for the one before.
template <class T>
struct Sums {
  static constexpr int count = 4;
  std::array<Vector<T>, count> each{Vector<T>(0), Vector<T>(0), Vector<T>(0), Vector<T>(0)};

  /// Calls `add(i, sum)` for each `i` up to `terms`.
  template <class Add>
  void add_all(std::int64_t terms, const Add& add) {
    std::int64_t i = 0;
    for (; i + count <= terms; i += count) {
      REEL_UNROLLED
      for (int j = 0; j < count; ++j) each[j] = add(i + j, each[j]);
    }
    for (; i < terms; ++i) each[0] = add(i, each[0]);
  }
  Vector<T> total() const { return (each[0] + each[1]) + (each[2] + each[3]); }
};

/// For rows too short to fill vectors. With their length known, the loop over it unrolls.
template <int Length, class T>
void dot_short_rows(T* result, const Block<T> matrix, const T* x) {
  if constexpr (Length > 1) {
    if (matrix.cols < Length) return dot_short_rows<Length - 1>(result, matrix, x);
  }
  std::array<T, Length> factors;
  std::copy_n(x, Length, factors.begin());
  for (std::int64_t i = 0; i < matrix.rows; ++i) {
    T sum = 0;
    REEL_UNROLLED
    for (int j = 0; j < Length; ++j) sum += matrix.data[i * matrix.row + j] * factors[j];
    result[i] = sum;
  }
}

/// The rows from `first` on. The last stands in for those that are missing.
template <int Count, class T>
std::array<const T*, Count> rows_from(const Block<T>& matrix, std::int64_t first) {
  std::array<const T*, Count> rows;
  REEL_UNROLLED
  for (int i = 0; i < Count; ++i) rows[i] = matrix.data + std::min(first + i, matrix.rows - 1) * matrix.row;
  return rows;
}

template <int Count, class T>
void add_some_rows(T* result, const T* first, std::int64_t row_step, const T* x, std::int64_t length) {
  std::array<Vector<T>, Count> weights;
  REEL_UNROLLED
  for (int i = 0; i < Count; ++i) weights[i] = Vector<T>(x[i]);
  for_each_vector<T>(length, [&](std::int64_t at, auto access) {
    Vector<T> sum = access.load(first + at) * weights[0];
    REEL_UNROLLED
    for (int i = 1; i < Count; ++i)
      sum = multiply_add(access.load(first + i * row_step + at), weights[i], sum);
    access.store(result + at, access.load(result + at) + sum);
  });
}

}  // namespace

template <class T>
[[gnu::flatten]] void multiply_dots(const Product<T>& p) {
  constexpr int many_rows = 4;
  constexpr int few_rows = register_count / 8;
  const bool a_is_many = p.m >= p.n;
  const Block<T> a{p.a, p.m, p.k, p.a_row, 1};
  const Block<T> b{p.b, p.n, p.k, p.b_col, 1};
  const Block<T>& many = a_is_many ? a : b;
  const Block<T>& few = a_is_many ? b : a;
  for (std::int64_t first = 0; first < many.rows; first += many_rows) {
    // Asking for memory that is not mapped takes a walk through the page tables, every time.
    const std::int64_t ahead =
        std::clamp<std::int64_t>(many.rows - first - many_rows, 0, many_rows) * many.row;
    for (std::int64_t other = 0; other < few.rows; other += few_rows) {
      const auto dots = dot_each<T, many_rows, few_rows>(rows_from<many_rows>(many, first),
                                                         rows_from<few_rows>(few, other), p.k, ahead);
      for (std::int64_t i = 0; i < std::min<std::int64_t>(many_rows, many.rows - first); ++i) {
        for (std::int64_t j = 0; j < std::min<std::int64_t>(few_rows, few.rows - other); ++j) {
          const std::int64_t column = a_is_many ? other + j : first + i;
          T& result = p.c[(a_is_many ? first + i : other + j) * p.c_row + column];
          const T dot = dots[i * few_rows + j];
          result = p.accumulate ? dot + result : p.bias != nullptr ? dot + p.bias[column] : dot;
        }
      }
    }
  }
}

template <class T>
[[gnu::flatten]] T dot(const T* a, const T* b, std::int64_t length) {
  double total = 0;
  for (std::int64_t start = 0; start < length; start += dot_block) {
    const std::int64_t terms = std::min(dot_block, length - start);
    Sums<T> sums;
    sums.add_all(terms / lanes<T>, [&](std::int64_t i, Vector<T> sum) {
      return multiply_add(load(a + start + i * lanes<T>), load(b + start + i * lanes<T>), sum);
    });
    Vector<T> sum = sums.total();
    if (const std::int64_t spare = terms % lanes<T>; spare != 0) {
      const std::int64_t at = start + terms - spare;
      sum = multiply_add(load_first(a + at, spare), load_first(b + at, spare), sum);
    }
    total += sum_lanes(sum);
  }
  return static_cast<T>(total);
}

template <class T>
[[gnu::flatten]] void dot_rows(T* result, const Block<T>& given, const T* x) {
  constexpr int together = 8;
  const Block<T> matrix = given;
  if (matrix.cols > 0 && matrix.cols < 8) return dot_short_rows<7>(result, matrix, x);
  std::int64_t i = 0;
  for (; i + together <= matrix.rows; i += together) {
    const auto dots = dot_each<T, together, 1>(rows_from<together>(matrix, i), {x}, matrix.cols, 0);
    std::ranges::copy(dots, result + i);
  }
  for (constexpr int fewer = 4; i < matrix.rows; i += fewer) {
    const auto dots = dot_each<T, fewer, 1>(rows_from<fewer>(matrix, i), {x}, matrix.cols, 0);
    std::copy_n(dots.begin(), std::min<std::int64_t>(fewer, matrix.rows - i), result + i);
  }
}

template <class T>
[[gnu::flatten]] void combine_rows(T* result, const Block<T>& given, const T* x) {
  constexpr int together = 8;
  const Block<T> matrix = given;
  for_each_vector<T>(matrix.cols,
                     [&](std::int64_t at, auto access) { access.store(result + at, Vector<T>(0)); });
  std::int64_t i = 0;
  for (; i + together <= matrix.rows; i += together)
    add_some_rows<together>(result, matrix.data + i * matrix.row, matrix.row, x + i, matrix.cols);
  for (; i < matrix.rows; ++i)
    add_some_rows<1>(result, matrix.data + i * matrix.row, matrix.row, x + i, matrix.cols);
}

template <class T>
[[gnu::flatten]] void combine_short_rows(T* result, const Block<T>& given, const T* x) {
  const Block<T> matrix = given;
  const auto combine = [&](const T* column, std::int64_t rows) {
    Sums<T> sums;
    sums.add_all(rows, [&](std::int64_t i, Vector<T> sum) {
      return multiply_add(load(column + i * matrix.row), Vector<T>(x[i]), sum);
    });
    return sums.total();
  };
  if (matrix.cols >= lanes<T>) {
    for (std::int64_t next = 0; next < matrix.cols; next += lanes<T>) {
      const std::int64_t left = std::min(next, matrix.cols - lanes<T>);
      store(result + left, combine(matrix.data + left, matrix.rows));
    }
    return;
  }
  // Where the rows have no gaps, the spare lanes read the next ones, and are thrown away.
  const std::int64_t followed =
      matrix.row == matrix.cols ? std::max<std::int64_t>(0, matrix.rows - (lanes<T> - 1) / matrix.cols) : 0;
  Sums<T> rest;
  rest.add_all(matrix.rows - followed, [&](std::int64_t i, Vector<T> sum) {
    const T* row = matrix.data + (followed + i) * matrix.row;
    return multiply_add(load_first(row, matrix.cols), Vector<T>(x[followed + i]), sum);
  });
  store_first(result, combine(matrix.data, followed) + rest.total(), matrix.cols);
}

template void multiply_dots(const Product<float>&);
template void multiply_dots(const Product<double>&);
template float dot(const float*, const float*, std::int64_t);
template double dot(const double*, const double*, std::int64_t);
template void dot_rows(float*, const Block<float>&, const float*);
template void dot_rows(double*, const Block<double>&, const double*);
template void combine_rows(float*, const Block<float>&, const float*);
template void combine_rows(double*, const Block<double>&, const double*);
template void combine_short_rows(float*, const Block<float>&, const float*);
template void combine_short_rows(double*, const Block<double>&, const double*);

}  // namespace reel::simd
