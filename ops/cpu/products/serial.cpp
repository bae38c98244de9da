// Cutting a matrix product into blocks that fit the caches.
#include "ops/cpu/products/serial.hpp"

#include <cstdlib>

#include "lib/core/allocator.hpp"
#include "lib/core/axes.hpp"
#include "ops/cpu/cache_sizes.hpp"
#include "ops/cpu/products/split.hpp"

namespace reel::cpu {
namespace {

using detail::divide_up, detail::round_up, detail::Scratch;

/// The longest run of k that is summed in registers. Results depend on it, so it does not follow the caches.
constexpr std::int64_t depth_block = 320;
/// The same for Method::streamed: as many rows of B as a processor fetches ahead side by side, a page of
/// each.
constexpr std::int64_t streamed_depth = 8, streamed_bytes = 4096;
/// How many rows of A are packed at a time.
constexpr std::int64_t row_block = 16 * tile_rows;
/// A factor that spreads no further than this over a block of k is read where it lies.
constexpr std::int64_t compact_bytes = 32 << 10;

/// The part of a core's second-level cache that a packed block may take.
std::int64_t block_bytes() {
  return std::clamp<std::int64_t>(second_level_cache_bytes() / 8 * 5, 160 << 10, 1200 << 10);
}

/// The length of equal blocks, of at most about `most`.
std::int64_t even_block(std::int64_t length, std::int64_t most, std::int64_t multiple) {
  return length <= most ? length : round_up(divide_up(length, divide_up(length, most)), multiple);
}

template <class T>
void multiply_in_blocks(const Product<T>& whole) {
  const ProductLoops<T>& loops = product_loops<T>();
  const std::int64_t width = loops.panel_width;
  const bool streams = whole.method == Method::streamed;
  const std::int64_t depth = streams ? streamed_depth : even_block(whole.k, depth_block, 1);
  const std::int64_t cols =
      whole.n <= 2 * width ? whole.n : even_block(whole.n, block_columns<T>(whole.method, whole.k), width);

  // Packing pays only if the packed copy is read often, and the original is spread too widely.
  const auto is_compact = [&](std::int64_t step) {
    return depth * std::abs(step) <= compact_bytes / std::int64_t{sizeof(T)};
  };
  const bool b_is_fine =
      whole.m <= 2 * tile_rows || std::abs(whole.b_row) <= width || is_compact(whole.b_row);
  const bool packs_b = whole.b_panel == 0 && !(reads_b_in_vectors(loops, whole) && b_is_fine);
  const bool packs_a = whole.a_rows == nullptr && cols > 2 * width && !is_compact(whole.a_col);
  const std::int64_t panels_size = packs_b ? depth * round_up(cols, width) : 0;
  const Scratch<T> memory(panels_size + (packs_a ? depth * row_block : 0));
  T* const tiles = memory.data() + panels_size;

  for (std::int64_t left = 0; left < whole.n; left += cols) {
    const Product<T> band = part_of(whole, 0, whole.m, left, cols);
    for (std::int64_t start = 0; start < whole.k; start += depth) {
      Product<T> p = terms_of(band, start, depth);
      if (start + 2 * depth > whole.k) p.method = Method::tiles;  // no whole block is left to fetch ahead
      if (packs_b) {
        loops.pack_panels(memory.data(), p.k * width, {p.b, p.k, p.n, p.b_row, p.b_col});
        p.b = memory.data();
        p.b_row = width;
        p.b_panel = p.k * width;
      }
      if (!packs_a) {
        loops.multiply(p);
        continue;
      }
      for (std::int64_t top = 0; top < p.m; top += row_block) {
        Product<T> rows = part_of(p, top, row_block, 0, p.n);
        loops.pack_tiles(tiles, {rows.a, rows.m, p.k, p.a_row, p.a_col});
        rows.a = tiles;
        rows.a_row = 1;
        rows.a_col = tile_rows;
        rows.a_tile = tile_rows * p.k;
        loops.multiply(rows);
      }
    }
  }
}

}  // namespace

template <class T>
Method tiles_or_split(std::int64_t m, std::int64_t n, std::int64_t k) {
  return std::is_same_v<T, float> && kernel_table().split != nullptr && splitting_pays(m, n, k)
             ? Method::split
             : Method::tiles;
}

template <class T>
std::int64_t block_columns(Method method, std::int64_t k) {
  if (method == Method::streamed) return streamed_bytes / sizeof(T);
  if (method == Method::split) return split_block_length(k, block_bytes());
  return std::min<std::int64_t>(2048,
                                block_bytes() / std::int64_t{sizeof(T)} / even_block(k, depth_block, 1));
}

template <class T>
void multiply_serially(const Product<T>& whole) {
  if constexpr (std::is_same_v<T, float>) {
    if (whole.method == Method::split) return multiply_split(whole, block_bytes());
  }
  if (whole.method == Method::dots) return product_loops<T>().multiply_dots(whole);
  const bool is_one_block = whole.k <= depth_block && whole.n <= 2 * product_loops<T>().panel_width;
  if (is_one_block && whole.b_panel != 0) return product_loops<T>().multiply(whole);
  multiply_in_blocks(whole);
}

template Method tiles_or_split<float>(std::int64_t, std::int64_t, std::int64_t);
template Method tiles_or_split<double>(std::int64_t, std::int64_t, std::int64_t);
template std::int64_t block_columns<float>(Method, std::int64_t);
template std::int64_t block_columns<double>(Method, std::int64_t);
template void multiply_serially(const Product<float>&);
template void multiply_serially(const Product<double>&);

}  // namespace reel::cpu
