// Method::split on Intel's AMX. The instructions are spelled out, as GCC 12's intrinsics do not tell the
// compiler that they read memory.
//
// A step of a strip is six registers' worth: three parts, for each half of its lines. A register of A has a
// row for each line, and one of B a column. Each 32-bit word holds terms j and j + 16 of the step.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "ops/cpu/products/split_loops.hpp"
#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/shuffles.hpp"
#include "ops/cpu/simd/vector.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

constexpr std::int64_t half = split_side / 2;
constexpr std::int64_t register_bytes = 1024;

__mmask16 first_lanes(std::int64_t count) {
  return static_cast<__mmask16>((1U << std::clamp<std::int64_t>(count, 0, half)) - 1);
}

/// The vectors run along `across`, from its position `left`. What lies beyond the factor is 0.
void load_square(Square<float>& square, const float* data, const Offsets& down, std::int64_t top,
                 const Offsets& across, std::int64_t left) {
  const std::int64_t rows = std::min(half, down.count - top);
  __mmask16 remaining = rows > 0 ? first_lanes(across.count - left) : 0;
  // Lanes whose offsets differ from their numbers by the same amount come in one load.
  __m512i low_shifts = _mm512_set1_epi64(left);
  __m512i high_shifts = low_shifts;
  if (across.table != nullptr) {
    const __m512i numbers = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
    low_shifts = _mm512_maskz_loadu_epi64(remaining & 255, across.table + left) - numbers;
    high_shifts = _mm512_maskz_loadu_epi64(remaining >> 8, across.table + left + 8) - numbers - 8;
  }
  for (bool is_first = true; remaining != 0 || is_first; is_first = false) {
    const int lane = std::countr_zero(remaining);
    const std::int64_t shift = remaining != 0 ? across[left + lane] - lane : 0;
    const __m512i wanted = _mm512_set1_epi64(shift);
    const __mmask16 run = remaining & _mm512_kunpackb(_mm512_cmpeq_epi64_mask(high_shifts, wanted),
                                                      _mm512_cmpeq_epi64_mask(low_shifts, wanted));
    remaining &= ~run;
    if (run == 0xffff && rows == half) {
      REEL_UNROLLED
      for (int i = 0; i < half; ++i) square[i] = load(data + down[top + i] + shift);
      return;
    }
    if (is_first) square.fill(Vector<float>(0));
    for (std::int64_t i = 0; i < rows && run != 0; ++i)
      square[i] = _mm512_mask_loadu_ps(square[i], run, data + down[top + i] + shift);
  }
}

class Extents {
 public:
  void add(__m512i bits) {
    const __m512i doubled = _mm512_add_epi32(bits, bits);
    most_ = _mm512_max_epu32(most_, doubled);
    least_ =
        _mm512_min_epu32(least_, _mm512_sub_epi32(doubled, _mm512_set1_epi32(2)));  // 0 becomes the largest
    all_ |= bits;
  }

  void widen(Extent& extent) const {
    extent.least = std::min(extent.least, _mm512_reduce_min_epu32(least_) / 2 + 1);
    extent.most = std::max(extent.most, _mm512_reduce_max_epu32(most_) / 2);
    extent.is_wide = extent.is_wide || _mm512_test_epi32_mask(all_, _mm512_set1_epi32(0xffff)) != 0;
  }

 private:
  __m512i least_ = _mm512_set1_epi32(-1), most_ = _mm512_setzero_si512(), all_ = _mm512_setzero_si512();
};

/// Rounds to the nearest bfloat16, and leaves the rest in `x`.
__m512i take_part(__m512i& x) {
  const __m512i part = _mm512_add_epi32(x, _mm512_set1_epi32(0x8000)) & _mm512_set1_epi32(-0x10000);
  x = _mm512_castps_si512(_mm512_castsi512_ps(x) - _mm512_castsi512_ps(part));
  return part;
}

void split_pair(std::byte* to, Extents& extents, __m512 first, __m512 second) {
  __m512i low = _mm512_castps_si512(first);
  __m512i high = _mm512_castps_si512(second);
  extents.add(low);
  extents.add(high);
  REEL_UNROLLED
  for (int part = 0; part < 3; ++part) {
    const __m512i pairs = part < 2 ? _mm512_srli_epi32(take_part(low), 16) | take_part(high)
                                   : _mm512_srli_epi32(low, 16) | (high & _mm512_set1_epi32(-0x10000));
    _mm512_store_si512(to + 2 * part * register_bytes, pairs);
  }
}

/// Whether the `half` offsets from `first` on are there, and are consecutive.
bool adjoin(const Offsets& offsets, std::int64_t first) {
  if (first + half > offsets.count) return false;
  if (offsets.table == nullptr) return true;
  const __m512i wanted = _mm512_set1_epi64(offsets.table[first]) + _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
  return (_mm512_cmpeq_epi64_mask(_mm512_loadu_si512(offsets.table + first), wanted) &
          _mm512_cmpeq_epi64_mask(_mm512_loadu_si512(offsets.table + first + 8), wanted + 8)) == 255;
}

[[gnu::flatten]] void split_step(std::byte* to, Extent& extent, const Factor& given, std::int64_t first_line,
                                 std::int64_t term) {
  const Factor factor = given;
  const auto& [data, lines, terms, terms_adjoin, is_left] = factor;
  Extents extents;
  for (std::int64_t top = first_line; top < std::min(first_line + split_side, lines.count);
       top += half, to += register_bytes) {
    if (is_left && terms_adjoin && top + half <= lines.count && adjoin(terms, term) &&
        adjoin(terms, term + half)) {
      const float* first = data + terms[term];
      const float* second = data + terms[term + half];
      for (int i = 0; i < half; ++i)
        split_pair(to + 64 * i, extents, load(first + lines[top + i]), load(second + lines[top + i]));
      continue;
    }
    if (!is_left && !terms_adjoin && term + split_side <= terms.count && adjoin(lines, top)) {
      const float* first = data + lines[top];
      for (int i = 0; i < half; ++i)
        split_pair(to + 64 * i, extents, load(first + terms[term + i]), load(first + terms[term + half + i]));
      continue;
    }
    std::array<Square<float>, 2> squares;
    for (int i = 0; i < 2; ++i) {
      if (terms_adjoin) {
        load_square(squares[i], data, lines, top, terms, term + i * half);
      } else {
        load_square(squares[i], data, terms, term + i * half, lines, top);
      }
      if (terms_adjoin != is_left) transpose_square<float>(squares[i]);
    }
    for (int i = 0; i < half; ++i) split_pair(to + 64 * i, extents, squares[0][i], squares[1][i]);
  }
  extents.widen(extent);
}

void split(std::byte* to, Extent* extents, const Factor& factor) {
  const std::int64_t strips = (factor.lines.count + split_side - 1) / split_side;
  const std::int64_t steps = (factor.terms.count + split_side - 1) / split_side;
  std::fill_n(extents, strips,
              Extent{std::bit_cast<std::uint32_t>(std::numeric_limits<float>::max()), 0, false});
  // In the order of the factor's memory.
  for (std::int64_t outer = 0; outer < (factor.terms_adjoin ? strips : steps); ++outer) {
    for (std::int64_t inner = 0; inner < (factor.terms_adjoin ? steps : strips); ++inner) {
      const std::int64_t strip = factor.terms_adjoin ? outer : inner;
      const std::int64_t step = factor.terms_adjoin ? inner : outer;
      split_step(to + (strip * steps + step) * split_step_bytes, extents[strip], factor, strip * split_side,
                 step * split_side);
    }
  }
}

/// Registers 0 to 3 hold the sums, 4 and 5 the halves of a part of A, and 6 and 7 those of B.
template <int Down, int Across>
struct Registers {
  template <int number, std::int64_t offset>
  static void fill(const std::byte* step) {
    asm volatile("tileloadd %c3(%0,%1,1), %%tmm%c2" ::"r"(step), "r"(std::int64_t{64}), "n"(number),
                 "n"(offset)
                 : "memory");
  }
  template <int down, int part>
  static void load_left(const std::byte* step) {
    if constexpr (down < Down) fill<4 + down, (2 * part + down) * register_bytes>(step);
  }
  template <int across, int part>
  static void load_right(const std::byte* step) {
    if constexpr (across < Across) fill<6 + across, (2 * part + across) * register_bytes>(step);
  }
  template <int down, int across>
  static void multiply() {
    if constexpr (down < Down && across < Across)
      asm volatile("tdpbf16ps %%tmm%c0, %%tmm%c1, %%tmm%c2" ::"n"(6 + across), "n"(4 + down),
                   "n"(2 * down + across));
  }
  template <int down, int across>
  static void save(float* sums) {
    if constexpr (down < Down && across < Across) {
      asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(sums + (down * split_side + across) * half),
                   "r"(split_side * 4), "n"(2 * down + across)
                   : "memory");
    }
  }

  // Each of these adds the product of one part of A and one of B, and loads only the parts that change.
  template <int left_part, int right_part>
  static void with_both(const std::byte* left, const std::byte* right) {
    load_left<0, left_part>(left);
    load_right<0, right_part>(right);
    multiply<0, 0>();
    load_right<1, right_part>(right);
    multiply<0, 1>();
    load_left<1, left_part>(left);
    multiply<1, 0>();
    multiply<1, 1>();
  }
  template <int part>
  static void with_left(const std::byte* step) {
    load_left<0, part>(step);
    multiply<0, 0>();
    multiply<0, 1>();
    load_left<1, part>(step);
    multiply<1, 0>();
    multiply<1, 1>();
  }
  template <int part>
  static void with_right(const std::byte* step) {
    load_right<0, part>(step);
    multiply<0, 0>();
    multiply<1, 0>();
    load_right<1, part>(step);
    multiply<0, 1>();
    multiply<1, 1>();
  }
};

void fetch(Ahead& ahead) {
  for (std::int64_t i = 0; i < ahead.lines_per_step && ahead.rows > 0; ++i) {
    __builtin_prefetch(ahead.row + ahead.done, 0, 2);
    ahead.done += 64;
    if (ahead.done < ahead.bytes) continue;
    ahead.done = 0;
    ahead.row += ahead.row_step;
    --ahead.rows;
  }
}

/// A tile's sums on their way to C. They are added while the unit works on the next tile.
struct Delivery {
  const float* sums = nullptr;
  std::int64_t row = 0, end_row = 0, column = 0;
  __mmask16 low = 0, high = 0;
};

float* row_of_c(const Product<float>& p, std::int64_t i) {
  return p.c + (p.c_rows != nullptr ? p.c_rows[i] : i * p.c_row);
}

void deliver(Delivery& d, const Product<float>& p, std::int64_t rows) {
  for (const std::int64_t end = std::min(d.end_row, d.row + rows); d.row < end;
       ++d.row, d.sums += split_side) {
    float* c = row_of_c(p, d.row) + d.column;
    __m512 low = _mm512_maskz_load_ps(d.low, d.sums);
    __m512 high = _mm512_maskz_load_ps(d.high, d.sums + half);
    if (p.accumulate || p.bias != nullptr) {
      const float* addend = p.accumulate ? c : p.bias + d.column;
      low += _mm512_maskz_loadu_ps(d.low, addend);
      high += _mm512_maskz_loadu_ps(d.high, addend + half);
    }
    _mm512_mask_storeu_ps(c, d.low, low);
    _mm512_mask_storeu_ps(c + half, d.high, high);
  }
}

bool has_sum_below(const Delivery& d, float floor) {
  const auto below = [&](__mmask16 lanes, const float* sums) {
    return _mm512_mask_cmplt_ps_mask(lanes, _mm512_abs_ps(_mm512_maskz_load_ps(lanes, sums)),
                                     _mm512_set1_ps(floor));
  };
  for (std::int64_t i = 0; i < d.end_row - d.row; ++i) {
    if ((below(d.low, d.sums + i * split_side) | below(d.high, d.sums + i * split_side + half)) != 0)
      return true;
  }
  return false;
}

/// Calls `meanwhile` twice in each step.
template <int Down, int Across, class Meanwhile>
void sum_tile(float* sums, const std::byte* left, const std::byte* right, std::int64_t steps, bool is_wide,
              const Meanwhile& meanwhile) {
  using Unit = Registers<Down, Across>;
  asm volatile("tilezero %tmm0\n\ttilezero %tmm1\n\ttilezero %tmm2\n\ttilezero %tmm3");
  for (; steps > 0; --steps, left += split_step_bytes, right += split_step_bytes) {
    if (is_wide) {
      Unit::template with_both<0, 2>(left, right);
      Unit::template with_right<1>(right);
    } else {
      Unit::template with_both<0, 0>(left, right);
    }
    meanwhile(true);
    if (is_wide) {
      Unit::template with_left<1>(left);
      Unit::template with_right<0>(right);
    }
    meanwhile(false);
    if (is_wide) {
      Unit::template with_left<2>(left);
      Unit::template with_left<0>(left);
    }
  }
  Unit::template save<0, 0>(sums);
  Unit::template save<0, 1>(sums);
  Unit::template save<1, 0>(sums);
  Unit::template save<1, 1>(sums);
}

[[gnu::flatten]] std::uint32_t multiply(const SplitRow& given) {
  const SplitRow row = given;
  const Product<float> p = row.part;
  const std::int64_t steps = (p.k + split_side - 1) / split_side;
  const std::int64_t rows_per_step = (split_side + steps - 1) / steps;
  alignas(64) std::array<float, split_side * split_side> sums;
  Ahead ahead = row.ahead;
  Delivery last;
  std::uint32_t refused = 0;
  for (std::int64_t index = 0; index * split_side < (row.block_is_left ? p.m : p.n); ++index) {
    const SplitTile tile = row.tiles[index];
    if (tile.floor == std::numeric_limits<float>::infinity()) {
      refused |= 1U << index;
      continue;
    }
    const std::int64_t top = row.block_is_left ? index * split_side : 0;
    const std::int64_t column = row.block_is_left ? 0 : index * split_side;
    const std::int64_t cols = std::min(split_side, p.n - column);
    const Delivery next{sums.data(),
                        top,
                        std::min(top + split_side, p.m),
                        column,
                        first_lanes(cols),
                        first_lanes(cols - half)};
    std::int64_t fetched = top;
    const auto meanwhile = [&](bool is_early) {
      if (!is_early) return deliver(last, p, rows_per_step);
      fetch(ahead);
      for (const std::int64_t end = std::min(next.end_row, fetched + rows_per_step); fetched < end;
           ++fetched) {
        const float* c = row_of_c(p, fetched) + column;
        for (const float* at : {c, c + cols / 2, c + cols - 1}) __builtin_prefetch(at, 0, 2);
      }
    };
    const std::byte* held = row.block + index * steps * split_step_bytes;
    const auto sum = [&]<int Down, int Across>() {
      sum_tile<Down, Across>(sums.data(), row.block_is_left ? held : row.strip,
                             row.block_is_left ? row.strip : held, steps, tile.is_wide, meanwhile);
    };
    if (next.end_row - top > half) {
      cols > half ? sum.operator()<2, 2>() : sum.operator()<2, 1>();
    } else {
      cols > half ? sum.operator()<1, 2>() : sum.operator()<1, 1>();
    }
    if (tile.floor > 0 && has_sum_below(next, tile.floor)) {
      refused |= 1U << index;
    } else {
      last = next;
    }
  }
  deliver(last, p, split_side);
  return refused;
}

/// Eight registers of sixteen rows of 64 bytes.
struct alignas(64) Configuration {
  std::array<std::uint8_t, 16> palette{1};
  std::array<std::uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
  std::array<std::uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
};

void begin() {
  static constexpr Configuration configuration;
  asm volatile("ldtilecfg %0" ::"m"(configuration));
}

void end() { asm volatile("tilerelease"); }

constexpr SplitLoops loops{begin, end, split, multiply};

}  // namespace

void install_amx(KernelTable& table) { table.split = &loops; }

}  // namespace reel::simd
