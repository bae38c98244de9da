#include "ops/cpu/products/threaded.hpp"

#include <algorithm>
#include <array>

#include "lib/core/allocator.hpp"
#include "lib/core/parallel.hpp"
#include "ops/cpu/products/serial.hpp"
#include "ops/cpu/products/with_vector.hpp"

namespace reel::cpu {
namespace {

using namespace detail;

/// C transposed = B transposed times A transposed, without the bias.
template <class T>
Product<T> transposed(const Product<T>& p, T* c) {
  return {.m = p.n,
          .n = p.m,
          .k = p.k,
          .a = p.b,
          .a_row = p.b_col,
          .a_col = p.b_row,
          .b = p.a,
          .b_row = p.a_col,
          .b_col = p.a_row,
          .c = c,
          .c_row = p.m};
}

template <class T>
void add_bias(const Product<T>& p) {
  for (std::int64_t i = 0; p.bias != nullptr && i < p.m; ++i) {
    for (std::int64_t j = 0; j < p.n; ++j) p.c[i * p.c_row + j] += p.bias[j];
  }
}

/// A result too small to cut for many threads has its sums cut instead, whatever their number.
template <class T>
void multiply_in_tasks(const Product<T>& p, bool threaded) {
  constexpr std::int64_t least_terms = 1024;
  constexpr std::int64_t most_partial_elements = 1 << 17;
  const std::int64_t size = p.m * p.n;
  const std::int64_t most_runs =
      p.k >= 2 * least_terms ? std::min(p.k / least_terms, most_partial_elements / size) : 1;
  const std::int64_t terms =
      most_runs >= 2 && size <= 128 * 128 ? round_up(divide_up(p.k, most_runs), 64) : p.k;
  const std::int64_t runs = terms == p.k ? 1 : divide_up(p.k, terms);
  const Pieces pieces = plan_pieces(terms_of(p, 0, terms), threaded ? threads_for_each(runs) : 1);
  if (runs * pieces.count == 1) return multiply_serially(p);

  const Scratch<T> partials(runs > 1 ? runs * size : 0);
  const std::int64_t grain = runs > 1 ? divide_up(task_products, (p.m + 8) * (p.n + 8) * terms) : 1;
  parallel_for(runs * pieces.count, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t run = task / pieces.count;
      Product<T> part = terms_of(p, run * terms, terms);
      if (runs > 1) {
        part.c = partials.data() + run * size;
        part.accumulate = false;
        if (run > 0) part.bias = nullptr;
      }
      const std::int64_t piece = task % pieces.count;
      multiply_serially(part_of(part, pieces.top(piece), pieces.rows, pieces.left(piece), pieces.cols));
    }
  });
  if (runs > 1) add_rows(p.c, partials.data(), runs, size);
}

/// Whether one side is so short that packing B would cost more than the slower loop of Method::dots. That
/// loop has twice the sums where there are 32 registers.
template <class T>
bool dots_pay(const Product<T>& p) {
  const ProductLoops<T>& loops = product_loops<T>();
  const bool has_many_registers = loops.panel_width > 2 * loops.lanes;
  const bool fills_tiles = p.m > p.n && p.n % loops.lanes == 0;
  if (fills_tiles && !has_many_registers) return false;
  const std::int64_t most = has_many_registers ? 32 : 12;
  return p.k >= 8 * loops.lanes && std::min(p.m, p.n) <= std::min(most, p.k / loops.lanes);
}

/// Whether B is read once, from beyond the near caches, and its rows lie too far apart for the processor to
/// fetch ahead down a panel.
template <class T>
bool streaming_pays(const Product<T>& p) {
  const std::int64_t row_bytes = p.n * std::int64_t{sizeof(T)};
  return p.b_col == 1 && p.m <= 2 * tile_rows && row_bytes >= 2048 && p.k * row_bytes >= 1 << 20 &&
         p.k <= 1 << 14;
}

/// Whether a tall A with contiguous columns is better taken as the B of the transposed product: because a
/// quarter of the lanes would idle, or because A comes from far away, and a tile would take little of each
/// line.
template <class T>
bool turning_pays(const Product<T>& p) {
  const std::int64_t column_bytes = p.m * std::int64_t{sizeof(T)};
  const bool wastes_lanes = 4 * p.n <= 3 * round_up(p.n, product_loops<T>().lanes);
  return p.m >= 128 && p.n <= 32 &&
         ((wastes_lanes && p.k >= 64) || (column_bytes >= 3 << 10 && p.k * column_bytes >= 3 << 20));
}

template <class T>
[[gnu::noinline]] void multiply_by_best_method(Product<T> p, bool threaded) {
  const ProductLoops<T>& loops = product_loops<T>();
  const std::int64_t lanes = loops.lanes;
  const bool is_long = p.k >= 8 * lanes;
  // Columns too few for the lanes. Either k or the rows of A run along them instead.
  const bool is_narrow = 4 * p.n <= 3 * lanes && p.m >= 2 * lanes;
  if (p.a_row == 1 && p.k >= 16 && (is_narrow || turning_pays(p))) {
    const Scratch<T> turned(p.m * p.n);
    multiply_by_best_method(transposed(p, turned.data()), threaded);
    loops.transpose(p.c, p.c_row, {turned.data(), p.m, p.n, 1, p.m});
    return add_bias(p);
  }
  if (is_narrow && is_long && p.a_col == 1 && p.b_col == 1 && p.b_row != 1) {
    const Scratch<T> columns(p.n * p.k);
    loops.transpose(columns.data(), p.k, {p.b, p.n, p.k, 1, p.b_row});
    p.b = columns.data();
    p.b_row = 1;
    p.b_col = p.k;
    return multiply_by_best_method(p, threaded);
  }
  if (p.a_row == 1 && p.a_col != 1 && p.b_row == 1 && p.b_col != 1 && 4 * p.m <= p.n && dots_pay(p)) {
    const Scratch<T> rows(p.m * p.k);
    loops.transpose(rows.data(), p.k, {p.a, p.m, p.k, 1, p.a_col});
    p.a = rows.data();
    p.a_row = p.k;
    p.a_col = 1;
    return multiply_by_best_method(p, threaded);
  }
  const bool has_adjacent_lines = (p.a_row == 1 || p.a_col == 1) && (p.b_row == 1 || p.b_col == 1);
  if (has_adjacent_lines) p.method = tiles_or_split<T>(p.m, p.n, p.k);
  if (p.method == Method::tiles && p.a_col == 1 && p.b_row == 1 && dots_pay(p)) {
    p.method = Method::dots;
  } else if (streaming_pays(p)) {
    p.method = Method::streamed;
  }
  multiply_in_tasks(p, threaded);
}

/// Where everything fits the first-level cache, planning would take longer than it saves.
constexpr std::int64_t small = 80;

template <class T>
[[gnu::noinline]] void pack_and_multiply(const Product<T>& p) {
  const ProductLoops<T>& loops = product_loops<T>();
  alignas(64) std::array<T, small * 128> panels;
  loops.pack_panels(panels.data(), p.k * loops.panel_width, {p.b, p.k, p.n, p.b_row, p.b_col});
  Product<T> packed = p;
  packed.b = panels.data();
  packed.b_row = loops.panel_width;
  packed.b_panel = p.k * loops.panel_width;
  loops.multiply(packed);
}

}  // namespace

template <class T>
void multiply(const Product<T>& p, bool threaded) {
  if (p.n == 1 && try_with_vector<T>(p.c, {p.a, p.m, p.k, p.a_row, p.a_col}, p.b, p.b_row))
    return add_bias(p);
  if (p.m == 1 && try_with_vector<T>(p.c, {p.b, p.n, p.k, p.b_col, p.b_row}, p.a, p.a_col))
    return add_bias(p);
  if (p.m > small || p.n > small || p.k > small || p.m * p.n * p.k > task_products)
    return multiply_by_best_method(p, threaded);
  const ProductLoops<T>& loops = product_loops<T>();
  if (reads_b_in_vectors(loops, p)) return loops.multiply(p);
  pack_and_multiply(p);
}

template void multiply(const Product<float>&, bool);
template void multiply(const Product<double>&, bool);

}  // namespace reel::cpu
