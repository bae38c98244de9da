// The micro-kernel behind matrix products and convolutions, and the loops over its tiles.
#include "ops/cpu/simd/products.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/cpu/simd/install.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

/// How a tile's last vector meets the end of the rows.
enum class Edge : std::uint8_t {
  whole,
  overlapping,  // moved back to end with the row, so that some columns are computed twice
  padded,       // B has room for a whole vector, and C has not
  masked
};
constexpr int edge_count = 4;

/// The edge that serves for the one asked, so that no more kernels are compiled than are worth having.
constexpr Edge compiled_edge(Edge edge, int vectors) {
  if (edge == Edge::whole) return edge;
  if (masks_are_free) return Edge::masked;
  if (vectors > 1) return Edge::overlapping;
  return has_masked_loads ? edge : Edge::padded;
}

/// Every element is summed in the order of k whatever its tile, so the tiling does not affect the bits.
template <class T, int Rows, int Vectors, bool Tabled, Edge edge>
[[gnu::always_inline]] inline void multiply_tile(const Product<T>& p, std::int64_t top, const T* a_corner,
                                                 const T* b, std::int64_t column) {
  const std::int64_t spare = p.n % lanes<T>;
  const auto is_partial = [](int j) { return edge >= Edge::padded && j == Vectors - 1; };
  const auto start_of = [&](int j) {
    return edge == Edge::overlapping && j == Vectors - 1 ? (j - 1) * lanes<T> + spare : j * lanes<T>;
  };
  const auto c_row = [&](int i) {
    return p.c + (p.c_rows != nullptr ? p.c_rows[top + i] : (top + i) * p.c_row) + column;
  };
  Vector<T> sums[Rows][Vectors];
  const T* a[Rows];
  REEL_UNROLLED
  for (int i = 0; i < Rows; ++i) {
    a[i] = Tabled ? p.a + p.a_rows[top + i] : a_corner + i * p.a_row;
    REEL_UNROLLED
    for (int j = 0; j < Vectors; ++j) sums[i][j] = Vector<T>(0);
  }
  const std::int64_t depth = p.k;
  if (depth >= 64) {
    REEL_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      REEL_UNROLLED
      for (int j = 0; j < Vectors * lanes<T>; j += line<T>) __builtin_prefetch(c_row(i) + j, 1);
      __builtin_prefetch(c_row(i) + Vectors * lanes<T> - 1, 1);
    }
  }

  // The next rows of a streamed B. Only with AVX-512, whose loads have time to spare.
  const bool fetches = lanes<T> == line<T> && Vectors == panel_vectors && edge == Edge::whole && !Tabled &&
                       p.method == Method::streamed;
  const std::int64_t* table = p.a_cols;
  const std::int64_t a_col = p.a_col;
  const std::int64_t b_row = p.b_row;
  std::int64_t k = 0;
  do {
    const std::int64_t offset = Tabled ? table[k] : k * a_col;
    Vector<T> right[Vectors];
    REEL_UNROLLED
    for (int j = 0; j < Vectors; ++j) {
      const T* from = b + k * b_row + start_of(j);
      right[j] = edge == Edge::masked && is_partial(j) ? load_first(from, spare) : load(from);
      if (fetches) __builtin_prefetch(from + depth * b_row, 0, 2);
    }
    REEL_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      const Vector<T> left(a[i][offset]);
      REEL_UNROLLED
      for (int j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(left, right[j], sums[i][j]);
    }
  } while (++k != depth);

  // Read before the first store, which might for all the compiler knows change them.
  T* c[Rows];
  REEL_UNROLLED
  for (int i = 0; i < Rows; ++i) c[i] = c_row(i);
  const auto add = [&](const auto& addend_of) {
    REEL_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      REEL_UNROLLED
      for (int j = 0; j < Vectors; ++j) {
        const T* from = addend_of(i) + start_of(j);
        sums[i][j] = sums[i][j] + (is_partial(j) ? load_first(from, spare) : load(from));
      }
    }
  };
  if (p.accumulate && edge == Edge::overlapping && Vectors == 1) {
    // The first lanes belong to the panel before, which has had its turn.
    REEL_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      const Vector<T> earlier = load(c[i] + start_of(0));
      sums[i][0] = xsimd::select(first_lanes<T>(lanes<T> - spare), earlier, sums[i][0] + earlier);
    }
  } else if (p.accumulate) {
    add([&](int i) { return c[i]; });
  } else if (p.bias != nullptr) {
    add([&](int /*row*/) { return p.bias + column; });
  }
  REEL_UNROLLED
  for (int i = 0; i < Rows; ++i) {
    REEL_UNROLLED
    for (int j = 0; j < Vectors; ++j) {
      if (is_partial(j)) {
        store_first(c[i] + j * lanes<T>, sums[i][j], spare);
      } else {
        store(c[i] + start_of(j), sums[i][j]);
      }
    }
  }
}

/// Whole tiles of one shape.
struct Tiles {
  std::int64_t first_tile, end_tile, first_panel, end_panel;
};

/// A tile's rows of A stay in the first-level cache while B streams past from the second.
template <class T, int Rows, int Vectors, bool Tabled, Edge edge>
[[gnu::flatten]] void multiply_tiles(const Product<T>& p, const Tiles& tiles) {
  const std::int64_t a_tile = p.a_tile != 0 ? p.a_tile : tile_rows * p.a_row;
  for (std::int64_t tile = tiles.first_tile; tile < tiles.end_tile; ++tile) {
    const T* a = p.a + tile * a_tile;
    for (std::int64_t panel = tiles.first_panel; panel < tiles.end_panel; ++panel) {
      // The next tile's rows are too short for the hardware to fetch in time; ask for a piece per panel.
      if constexpr (!Tabled && edge == Edge::whole && Rows == tile_rows && Vectors == panel_vectors) {
        if (p.k >= 8 * line<T> && p.a_col == 1 && tiles.end_panel >= 4 && (tile + 2) * tile_rows <= p.m) {
          for (std::int64_t at = panel * line<T>; at < p.k; at += tiles.end_panel * line<T>) {
            for (int i = 0; i < Rows; ++i) __builtin_prefetch(a + a_tile + i * p.a_row + at, 0, 2);
          }
        }
      }
      multiply_tile<T, Rows, Vectors, Tabled, edge>(
          p, tile * tile_rows, a, p.b + panel * (p.b_panel != 0 ? p.b_panel : panel_width<T>),
          panel * panel_width<T>);
    }
  }
}

template <class T>
using TileKernel = void (*)(const Product<T>&, const Tiles&);

template <class T, int index>
constexpr TileKernel<T> tile_kernel_at() {
  constexpr int shape = index / edge_count / 2;
  constexpr int vectors = shape % panel_vectors + 1;
  return multiply_tiles < T, shape / panel_vectors + 1, vectors, index / edge_count % 2 != 0,
         compiled_edge(static_cast<Edge>(index % edge_count), vectors) > ;
}

template <class T>
TileKernel<T> tile_kernel(std::int64_t rows, std::int64_t vectors, bool tabled, Edge edge) {
  static constexpr auto all = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array<TileKernel<T>, sizeof...(I)>{tile_kernel_at<T, I>()...};
  }(std::make_integer_sequence<int, tile_rows * panel_vectors * 2 * edge_count>{});
  const std::int64_t shape = (rows - 1) * panel_vectors + vectors - 1;
  return all[(shape * 2 + (tabled ? 1 : 0)) * edge_count + static_cast<int>(edge)];
}

template <class T>
Edge edge_of(const Product<T>& p) {
  if (p.n % lanes<T> == 0) return Edge::whole;
  if (p.b_panel != 0) return Edge::padded;
  return p.n > lanes<T> ? Edge::overlapping : Edge::masked;
}

template <class T>
void multiply(const Product<T>& p) {
  // Few enough for the last, narrow panel to find their rows of A in a cache.
  constexpr std::int64_t band = 8;
  const auto m = static_cast<std::uint64_t>(p.m);
  const auto n = static_cast<std::uint64_t>(p.n);
  const auto whole_tiles = static_cast<std::int64_t>(m / tile_rows);
  const auto whole_panels = static_cast<std::int64_t>(n / panel_width<T>);
  const auto last_vectors = static_cast<std::int64_t>((n % panel_width<T> + lanes<T> - 1) / lanes<T>);
  const bool tabled = p.a_rows != nullptr;
  const auto run = [&](std::int64_t rows, std::int64_t first, std::int64_t end) {
    if (whole_panels > 0)
      tile_kernel<T>(rows, panel_vectors, tabled, Edge::whole)(p, {first, end, 0, whole_panels});
    if (last_vectors > 0)
      tile_kernel<T>(rows, last_vectors, tabled, edge_of(p))(p, {first, end, whole_panels, whole_panels + 1});
  };
  for (std::int64_t tile = 0; tile < whole_tiles; tile += band)
    run(tile_rows, tile, std::min(tile + band, whole_tiles));
  if (m % tile_rows != 0) run(p.m - whole_tiles * tile_rows, whole_tiles, whole_tiles + 1);
}

template <class T>
constexpr ProductLoops<T> loops{lanes<T>,         panel_width<T>,  has_masked_loads,      multiply<T>,
                                multiply_dots<T>, pack_panels<T>,  pack_tiles<T>,         dot_rows<T>,
                                dot<T>,           combine_rows<T>, combine_short_rows<T>, transpose<T>};

}  // namespace

void install_products(KernelTable& table) {
  table.of_float.products = &loops<float>;
  table.of_double.products = &loops<double>;
}

}  // namespace reel::simd
