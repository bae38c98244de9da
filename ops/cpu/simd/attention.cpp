// The inner loops of attention.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>

#include "ops/cpu/attention/loops.hpp"
#include "ops/cpu/simd/exponential.hpp"
#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/shuffles.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

template <class T>
constexpr T hidden = -std::numeric_limits<T>::infinity();

/// exp(x) for x <= 0. It gives 0 in place of subnormal numbers, which would slow the products that follow.
template <class T>
Vector<T> decay(Vector<T> x) {
  constexpr T lowest = math::is_float<T> ? -87 : -708;
  const auto power = math::exponential::power_near(x);
  const Vector<T> scale = math::exponential::power_of_two(power.n);
  return math::select(x < Vector<T>(lowest), Vector<T>(0), multiply_add(power.rest, scale, scale));
}

/// Hides the keys that only some of the vector of queries from `left` see. Returns how many any of them sees.
template <class T>
std::int64_t hide_later_keys(const Tile& tile, T* column, std::int64_t left) {
  static constexpr auto positions = [] {
    std::array<T, lanes<T>> all{};
    std::iota(all.begin(), all.end(), T(0));
    return all;
  }();
  const std::int64_t seen = tile.keys_seen(left + lanes<T>);
  for (std::int64_t key = tile.keys_seen(left + 1); key < seen; ++key) {
    T* scores = column + key * score_step<T>;
    const Vector<T> first(static_cast<T>(tile.first_to_see(key) - left));
    store(scores, math::select(load(positions.data()) < first, Vector<T>(hidden<T>), load(scores)));
  }
  return seen;
}

template <class T>
void clear_keys(T* column, std::int64_t begin, std::int64_t end) {
  for (std::int64_t key = begin; key < end; ++key) store(column + key * score_step<T>, Vector<T>(0));
}

// Whether or not the maximum keeps a NaN, the total does.
template <class T>
[[gnu::flatten]] void exponentiate(const Tile& tile, T* scores, const T* kept, RunningSoftmax<T>& softmax) {
  for (std::int64_t left = 0; left < tile.queries; left += lanes<T>) {
    const std::int64_t seen = hide_later_keys(tile, scores + left, left);
    const std::int64_t end = seen * score_step<T>;
    const Vector<T> before = load(&softmax.shift[left]);
    Vector<T> shift = before;
    for (std::int64_t at = left; at < end; at += score_step<T>) shift = xsimd::max(shift, load(scores + at));
    Vector<T> total(0);
    for (std::int64_t at = left; at < end; at += score_step<T>) {
      const Vector<T> term = decay(load(scores + at) - shift);
      total = total + term;
      store(scores + at, kept != nullptr ? term * load(kept + at) : term);
    }
    clear_keys(scores + left, seen, tile.keys);
    const Vector<T> correction = decay(before - shift);
    store(&softmax.shift[left], shift);
    store(&softmax.total[left], multiply_add(load(&softmax.total[left]), correction, total));
    store(&softmax.correction[left], correction);
  }
}

template <class T>
[[gnu::flatten]] void differentiate(const Tile& tile, T* scores, T* gradients, const T* kept,
                                    const QueryTerms<T>& terms, T scale) {
  for (std::int64_t left = 0; left < tile.queries; left += lanes<T>) {
    const std::int64_t seen = hide_later_keys(tile, scores + left, left);
    const Vector<T> shift = load(&terms.shift[left]);
    const Vector<T> factor = load(&terms.factor[left]);
    const Vector<T> mean = load(&terms.mean_gradient[left]);
    for (std::int64_t at = left; at < seen * score_step<T>; at += score_step<T>) {
      const Vector<T> weight = decay(load(scores + at) - shift) * factor;
      const Vector<T> gradient = load(gradients + at);
      store(scores + at, kept != nullptr ? weight * load(kept + at) : weight);
      store(gradients + at,
            weight * ((kept != nullptr ? gradient * load(kept + at) : gradient) - mean) * Vector<T>(scale));
    }
    clear_keys(scores + left, seen, tile.keys);
    clear_keys(gradients + left, seen, tile.keys);
  }
}

template <class T>
[[gnu::flatten]] void draw_dropout(const Tile& given, T* kept, const functor::AttentionDropout<T>& rule,
                                   std::int64_t first_row) {
  // With copies that no store can change, the compiler vectorises the loop over queries.
  const Tile tile = given;
  const functor::AttentionDropout<T> dropout = rule;
  const std::int64_t padded = (tile.queries + lanes<T> - 1) / lanes<T> * lanes<T>;
  for (std::int64_t key = 0; key < tile.keys; key += dropout.keys_per_block) {
    T* row = kept + key * score_step<T>;
    for (std::int64_t query = tile.first_to_see(key) / lanes<T> * lanes<T>; query < padded; ++query) {
      const functor::PhiloxBlock block = dropout.block(first_row + query, tile.first_key + key);
      for (std::int64_t word = 0; word < dropout.keys_per_block; ++word)
        row[word * score_step<T> + query] = dropout.factor(block[word]);
    }
  }
}

template <class T>
[[gnu::flatten]] T exponentiate_row(T* scores, std::int64_t count, T& shift) {
  Vector<T> largest(std::numeric_limits<T>::lowest());
  for_each_vector<T>(count, [&](std::int64_t at, auto access) {
    largest = xsimd::max(largest, access.load(scores + at, hidden<T>));
  });
  shift = fold_lanes(largest, [](Vector<T> a, Vector<T> b) { return math::select(a < b, b, a); });
  largest = Vector<T>(shift);
  Vector<T> total(0);
  for_each_vector<T>(count, [&](std::int64_t at, auto access) {
    const Vector<T> term = decay(access.load(scores + at, hidden<T>) - largest);
    total = total + term;
    access.store(scores + at, term);
  });
  return sum_lanes(total);
}

template <class T>
[[gnu::flatten]] void scale_rows(T* first, std::int64_t step, std::int64_t rows, std::int64_t length,
                                 const T* factors) {
  for (std::int64_t i = 0; i < rows; ++i) {
    T* row = first + i * step;
    const Vector<T> factor(factors[i]);
    for_each_vector<T>(length, [&](std::int64_t at, auto access) {
      access.store(row + at, access.load(row + at) * factor);
    });
  }
}

template <class T>
constexpr AttentionLoops<T> loops{exponentiate<T>, differentiate<T>, draw_dropout<T>, exponentiate_row<T>,
                                  scale_rows<T>};

}  // namespace

void install_attention(KernelTable& table) {
  table.of_float.attention = &loops<float>;
  table.of_double.attention = &loops<double>;
}

}  // namespace reel::simd
