#include "ops/cpu/windows/winograd.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "lib/core/allocator.hpp"
#include "lib/core/parallel.hpp"
#include "ops/cpu/products/pieces.hpp"
#include "ops/cpu/products/serial.hpp"
#include "ops/cpu/products/threaded.hpp"
#include "ops/cpu/products/with_vector.hpp"
#include "ops/cpu/windows/loops.hpp"
#include "reel/runtime.hpp"

namespace reel::cpu {
namespace {

using namespace detail;

constexpr std::int64_t taps = 9, planes = 16;
/// The most tiles that are transformed at a time.
constexpr std::int64_t most_tiles = 96;

template <class T>
std::int64_t count_tiles(const Images<T>& images) {
  return images.count * divide_up(images.lengths[1], 2) * divide_up(images.lengths[2], 2);
}

/// The squares of pixels that some tiles cover in a batch of images.
template <class T>
class Patches {
 public:
  /// The tiles are those of `grid`. A square starts `margin` before its tile.
  Patches(const Images<T>& images, const Images<T>& grid, std::int64_t side, const Spatial& margin)
      : images_(images),
        down_(divide_up(grid.lengths[1], 2)),
        across_(divide_up(grid.lengths[2], 2)),
        side_(side),
        margin_(margin) {}

  void select(std::int64_t first, std::int64_t count) {
    count_ = count;
    Spatial at{first / (down_ * across_), first / across_ % down_, first % across_};
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t top = 2 * at[1] - margin_[1];
      const std::int64_t left = 2 * at[2] - margin_[2];
      list_[i] = {at[0] * images_.size + top * images_.steps[1] + left * images_.channels,
                  inside(top, images_.lengths[1]), inside(left, images_.lengths[2])};
      if (++at[2] < across_) continue;
      at = at[1] + 1 < down_ ? Spatial{at[0], at[1] + 1, 0} : Spatial{at[0] + 1, 0, 0};
    }
  }

  /// The selected squares' channels from `first` on, beside their transforms.
  TileRun<T> run(const Planes<T>& transformed, std::int64_t first, std::int64_t channels) const {
    return {images_.data + first, images_.steps[1], images_.channels, list_.data(), count_, channels,
            transformed};
  }

 private:
  unsigned inside(std::int64_t start, std::int64_t length) const {
    const auto before = [&](std::int64_t end) {
      return (1U << std::clamp<std::int64_t>(end - start, 0, side_)) - 1;
    };
    return before(length) & ~before(0);
  }

  const Images<T>& images_;
  std::int64_t down_, across_, side_;
  Spatial margin_;
  std::int64_t count_ = 0;
  std::array<Patch, most_tiles> list_;
};

/// A matrix for each of the 16 products. Rows are whole vectors, and planes start in different sets of a
/// cache.
template <class T>
class PlaneMemory {
 public:
  PlaneMemory(std::int64_t rows, std::int64_t columns)
      : row_(round_up(columns, product_loops<T>().lanes)),
        plane_(round_up(rows * row_, 1024) + 48),
        memory_(planes * plane_) {}

  Planes<T> all() const { return {memory_.data(), plane_, row_}; }
  T* operator[](std::int64_t index) const { return memory_.data() + index * plane_; }
  std::int64_t row() const { return row_; }

 private:
  std::int64_t row_, plane_;
  Scratch<T> memory_;
};

/// Whether some row of the first tap's matrix has only zeros at one tap, but not at all of them.
template <class T>
bool has_masked_row(const Block<T>& matrix) {
  constexpr unsigned all = (1U << taps) - 1;
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    unsigned used = 0;
    for (std::int64_t column = 0; column < matrix.cols && used != all; ++column) {
      const T* filter = matrix.data + row * matrix.row + column * matrix.col;
      for (std::int64_t tap = 0; tap < taps; ++tap) used |= filter[tap] != 0 ? 1U << tap : 0;
    }
    if (used != 0 && used != all) return true;
  }
  return false;
}

}  // namespace

template <class T>
bool suits_winograd(const Window& window, const WeightLayout& layout, const Images<T>& input,
                    const Images<T>& output) {
  constexpr Spatial ones{1, 1, 1};
  if (window.size != Spatial{1, 3, 3} || window.stride != ones || window.dilation != ones ||
      window.groups != 1 || input.lengths[0] != 1 || output.lengths[0] != 1 || window.padding[0] != 0) {
    return false;
  }
  const std::int64_t channels = std::min(layout.in, layout.out);
  return channels >= 24 && std::min(output.lengths[1], output.lengths[2]) >= 6 && count_tiles(output) >= 96;
}

template <class T>
bool correlate_by_winograd(const Images<T>& result, const Images<T>& source, const Spatial& padding,
                           const T* weight, const T* bias, bool backward) {
  const std::int64_t in = source.channels;
  const std::int64_t out = result.channels;
  const Block<T> matrix{weight, in, out, backward ? out * taps : taps, backward ? taps : in * taps};
  if (has_masked_row(matrix) || has_masked_row<T>({weight, out, in, matrix.col, matrix.row})) return false;
  const WindowLoops<T>& loops = *kernels<T>().windows;
  const std::int64_t width = product_loops<T>().panel_width;
  const std::int64_t panel_size = in * width;
  const std::int64_t panels = divide_up(out, width);
  const Scratch<T> filters(panels * planes * panel_size);
  for_each_filter_row<T>(matrix, 1, 0, taps, [&](std::int64_t panel, std::int64_t row, const T* by_tap) {
    // Backward, the window is turned round.
    loops.transform_filters({filters.data() + panel * planes * panel_size + row * width, panel_size, 0},
                            by_tap + (backward ? (taps - 1) * width : 0), backward ? -width : width, width);
  });

  const Spatial margin = backward ? Spatial{0, 2 - padding[1], 2 - padding[2]} : padding;
  const std::int64_t tiles = count_tiles(result);
  // Filters that do not stay in a cache are fetched for each block of tiles.
  const std::int64_t block = in * out <= 64 * 96 ? 24 : most_tiles;
  const std::int64_t band = std::min(out, 2 * width);
  const Pieces pieces = plan_pieces(Product<T>{.m = tiles, .n = out, .k = planes * in}, num_threads());
  std::atomic<bool> is_finite = true;
  run_tasks(pieces.count, [&](std::int64_t piece) {
    const PlaneMemory<T> inputs(block, in);
    const PlaneMemory<T> products(block, band);
    Patches<T> read(source, result, 4, margin);
    Patches<T> written(result, result, 2, {});
    const std::int64_t end = std::min(tiles, pieces.top(piece) + pieces.rows);
    const std::int64_t right = std::min(out, pieces.left(piece) + pieces.cols);
    for (std::int64_t first = pieces.top(piece); first < end; first += block) {
      const std::int64_t count = std::min(block, end - first);
      read.select(first, count);
      written.select(first, count);
      loops.transform_inputs(read.run(inputs.all(), 0, in));
      for (std::int64_t left = pieces.left(piece); left < right; left += band) {
        const std::int64_t columns = std::min(band, right - left);
        for (std::int64_t plane = 0; plane < planes; ++plane) {
          multiply_serially<T>({.m = count,
                                .n = round_up(columns, product_loops<T>().lanes),
                                .k = in,
                                .a = inputs[plane],
                                .a_row = inputs.row(),
                                .a_col = 1,
                                .b = filters.data() + (left / width * planes + plane) * panel_size,
                                .b_row = width,
                                .b_panel = planes * panel_size,
                                .c = products[plane],
                                .c_row = products.row()});
        }
        if (!loops.finish_outputs(written.run(products.all(), left, columns),
                                  bias != nullptr ? bias + left : nullptr))
          is_finite.store(false, std::memory_order_relaxed);
      }
    }
  });
  return is_finite;
}

/// The tiles are split into a number of chunks that depends on the sizes alone, and the chunks' results are
/// summed.
template <class T>
bool sum_filters_by_winograd(T* sums, const Images<T>& input, const Images<T>& gradient,
                             const Spatial& padding) {
  constexpr std::int64_t most_partial_elements = 1 << 20;
  /// Few enough channels of each side for their 16 matrices of sums to stay in a cache.
  constexpr std::int64_t most_channels = 128;
  constexpr std::int64_t block = 64;
  const WindowLoops<T>& loops = *kernels<T>().windows;
  const std::int64_t in = input.channels;
  const std::int64_t out = gradient.channels;
  const std::int64_t size = taps * in * out;
  const std::int64_t tiles = count_tiles(gradient);
  const std::int64_t most_chunks = std::clamp<std::int64_t>(most_partial_elements / size, 1, 256);
  const std::int64_t chunk =
      divide_up(tiles, std::min(most_chunks, round_up(divide_up(tiles, 3 * block), 4)));
  const std::int64_t chunks = divide_up(tiles, chunk);
  Pieces pieces = plan_pieces(Product<T>{.m = in, .n = out, .k = planes * chunk}, threads_for_each(chunks));
  pieces = Pieces::of(in, out, std::min(pieces.rows, most_channels), std::min(pieces.cols, most_channels));
  const Scratch<T> partials(chunks * size);
  std::atomic<bool> is_finite = true;
  run_tasks(chunks * pieces.count, [&](std::int64_t task) {
    const std::int64_t top = pieces.top(task % pieces.count);
    const std::int64_t left = pieces.left(task % pieces.count);
    const std::int64_t rows = std::min(pieces.rows, in - top);
    const std::int64_t columns = std::min(pieces.cols, out - left);
    const PlaneMemory<T> inputs(block, rows);
    const PlaneMemory<T> gradients(block, columns);
    const PlaneMemory<T> products(rows, columns);
    Patches<T> read(input, gradient, 4, padding);
    Patches<T> given(gradient, gradient, 2, {});
    const std::int64_t begin = task / pieces.count * chunk;
    const std::int64_t end = std::min(tiles, begin + chunk);
    const std::int64_t step = divide_up(end - begin, divide_up(end - begin, block));
    for (std::int64_t first = begin; first < end; first += step) {
      const std::int64_t count = std::min(step, end - first);
      read.select(first, count);
      given.select(first, count);
      loops.transform_inputs(read.run(inputs.all(), top, rows));
      loops.transform_gradients(given.run(gradients.all(), left, columns));
      for (std::int64_t plane = 0; plane < planes; ++plane) {
        product_loops<T>().multiply({.m = rows,
                                     .n = gradients.row(),
                                     .k = count,
                                     .a = inputs[plane],
                                     .a_row = 1,
                                     .a_col = inputs.row(),
                                     .b = gradients[plane],
                                     .b_row = gradients.row(),
                                     .c = products[plane],
                                     .c_row = products.row(),
                                     .accumulate = first != begin});
      }
    }
    T* const corner = partials.data() + task / pieces.count * size + top * out + left;
    if (!loops.finish_filters({corner, in * out, out}, products.all(), rows, columns))
      is_finite.store(false, std::memory_order_relaxed);
  });
  if (is_finite) add_rows(sums, partials.data(), chunks, size);
  return is_finite;
}

template bool suits_winograd(const Window&, const WeightLayout&, const Images<float>&, const Images<float>&);
template bool suits_winograd(const Window&, const WeightLayout&, const Images<double>&,
                             const Images<double>&);
template bool correlate_by_winograd(const Images<float>&, const Images<float>&, const Spatial&, const float*,
                                    const float*, bool);
template bool correlate_by_winograd(const Images<double>&, const Images<double>&, const Spatial&,
                                    const double*, const double*, bool);
template bool sum_filters_by_winograd(float*, const Images<float>&, const Images<float>&, const Spatial&);
template bool sum_filters_by_winograd(double*, const Images<double>&, const Images<double>&, const Spatial&);

}  // namespace reel::cpu
