// Copying blocks into the layouts that the micro-kernel reads.
#include <algorithm>
#include <cstring>

#include "ops/cpu/simd/products.hpp"
#include "ops/cpu/simd/shuffles.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

/// Each row of the result is `stored` long, with zeros beyond the columns.
template <class T>
[[gnu::flatten]] void transpose_part(T* to, std::int64_t row_step, const Block<T> from, std::int64_t stored) {
  Square<T> square;
  REEL_UNROLLED
  for (int j = 0; j < lanes<T>; ++j) {
    const T* column = from.data + j * from.col;
    square[j] = j >= from.cols          ? Vector<T>(0)
                : from.rows == lanes<T> ? load(column)
                                        : load_first(column, from.rows);
  }
  transpose_square<T>(square);
  REEL_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) {
    if (i >= from.rows) break;
    if (stored == lanes<T>) {
      store(to + i * row_step, square[i]);
    } else {
      store_first(to + i * row_step, square[i], stored);
    }
  }
}

/// With `pads`, the rows are filled up to a whole vector with zeros.
template <class T>
[[gnu::flatten]] void transpose_squares(T* to, std::int64_t row_step, const Block<T> from, bool pads) {
  constexpr std::int64_t side = lanes<T>;
  for (std::int64_t left = 0; left < from.cols; left += side) {
    const std::int64_t cols = std::min(side, from.cols - left);
    for (std::int64_t top = 0; top < from.rows; top += side) {
      const T* corner = from.data + left * from.col + top;
      T* target = to + top * row_step + left;
      if (cols < side || top + side > from.rows) {
        transpose_part<T>(target, row_step, {corner, std::min(side, from.rows - top), cols, 1, from.col},
                          pads ? side : cols);
        continue;
      }
      Square<T> square;
      load_transposed(square, corner, from.col);
      REEL_UNROLLED
      for (int i = 0; i < side; ++i) store(target + i * row_step, square[i]);
    }
  }
}

template <class T>
[[gnu::flatten]] void pack_contiguous_rows(T* to, std::int64_t panel_step, const Block<T>& b) {
  constexpr std::int64_t width = panel_width<T>;
  constexpr std::int64_t band = 8;  // rows read side by side, each from start to end
  for (std::int64_t top = 0; top < b.rows; top += band) {
    for (std::int64_t left = 0; left < b.cols; left += width) {
      T* panel = to + left / width * panel_step;
      for (std::int64_t i = top; i < std::min(top + band, b.rows); ++i) {
        const T* row = b.data + i * b.row + left;
        REEL_UNROLLED
        for (int j = 0; j < panel_vectors; ++j) {
          const std::int64_t remaining = b.cols - left - j * lanes<T>;
          Vector<T> values(0);
          if (remaining >= lanes<T>) {
            values = load(row + j * lanes<T>);
          } else if (remaining > 0) {
            values = load_first(row + j * lanes<T>, remaining);
          }
          store(panel + i * width + j * lanes<T>, values);
        }
      }
    }
  }
}

}  // namespace

template <class T>
void transpose(T* to, std::int64_t row_step, const Block<T>& from) {
  if (4 * std::min(from.rows, from.cols) > lanes<T>) return transpose_squares(to, row_step, from, false);
  for (std::int64_t j = 0; j < from.cols; ++j) {
    for (std::int64_t i = 0; i < from.rows; ++i) to[i * row_step + j] = from.data[j * from.col + i];
  }
}

template <class T>
void pad_and_transpose(T* to, std::int64_t row_step, const Block<T>& from) {
  transpose_squares(to, row_step, from, true);
}

template <class T>
void pack_panels(T* to, std::int64_t panel_step, const Block<T>& given) {
  constexpr std::int64_t width = panel_width<T>;
  const Block<T> b = given;
  if (b.col == 1) {
    pack_contiguous_rows(to, panel_step, b);
    return;
  }
  for (std::int64_t left = 0; left < b.cols; left += width, to += panel_step) {
    const Block<T> panel{b.data + left * b.col, b.rows, std::min(width, b.cols - left), b.row, b.col};
    for (std::int64_t j = (panel.cols + (b.row == 1 ? lanes<T> - 1 : 0)) / lanes<T> * lanes<T>; j < width;
         j += lanes<T>) {
      for (std::int64_t i = 0; i < b.rows; ++i) store(to + i * width + j, Vector<T>(0));
    }
    if (b.row == 1) {
      transpose_squares(to, width, panel, true);
      continue;
    }
    for (std::int64_t j = 0; j < panel.cols; ++j) {
      for (std::int64_t i = 0; i < b.rows; ++i) to[i * width + j] = panel.data[i * b.row + j * b.col];
    }
  }
}

template <class T>
void pack_tiles(T* to, const Block<T>& given) {
  // The columns lie too far apart for the processor to fetch ahead.
  constexpr std::int64_t columns_ahead = 12;
  const Block<T> a = given;
  const std::int64_t whole = a.row == 1 ? a.rows / tile_rows * tile_rows : 0;
  for (std::int64_t j = 0; j < a.cols; ++j) {
    const T* column = a.data + j * a.col;
    for (std::int64_t i = 0; i < whole + line<T> - 1 && j + columns_ahead < a.cols; i += line<T>)
      __builtin_prefetch(column + columns_ahead * a.col + i);
    for (std::int64_t top = 0; top < whole; top += tile_rows) {
      std::memcpy(to + top * a.cols + j * tile_rows, column + top, tile_rows * sizeof(T));
    }
    for (std::int64_t i = whole; i < a.rows; ++i) {
      to[i / tile_rows * tile_rows * a.cols + j * tile_rows + i % tile_rows] = column[i * a.row];
    }
  }
}

template void transpose(float*, std::int64_t, const Block<float>&);
template void transpose(double*, std::int64_t, const Block<double>&);
template void pad_and_transpose(float*, std::int64_t, const Block<float>&);
template void pad_and_transpose(double*, std::int64_t, const Block<double>&);
template void pack_panels(float*, std::int64_t, const Block<float>&);
template void pack_panels(double*, std::int64_t, const Block<double>&);
template void pack_tiles(float*, const Block<float>&);
template void pack_tiles(double*, const Block<double>&);

}  // namespace reel::simd
