// Choosing which factors to multiply first.
#include <bit>
#include <limits>
#include <tuple>

#include "ops/products/contraction.hpp"

namespace reel::detail {
namespace {

/// The exact search takes 3^n steps.
constexpr std::size_t most_for_search = 8;

double elements(const LabelSet& labels, const LabelLengths& lengths) {
  double product = 1;
  for (std::size_t label = 0; label < lengths.size(); ++label) {
    if (labels[label]) product *= static_cast<double>(lengths[label]);
  }
  return product;
}

/// The best way to multiply one subset of the factors, whose members are the bits of its index.
struct Subset {
  /// Of all its members.
  LabelSet labels;
  /// Those that its product must keep.
  LabelSet kept;
  double cost = 0;
  /// One of the two parts, with the lowest member.
  std::size_t part = 0;
};

void list_pairings(const PooledVector<Subset>& subsets, std::size_t whole, PooledVector<Pairing>& order) {
  if (std::has_single_bit(whole)) return;
  const std::size_t part = subsets[whole].part;
  list_pairings(subsets, part, order);
  list_pairings(subsets, whole ^ part, order);
  order.push_back({static_cast<std::size_t>(std::countr_zero(part)),
                   static_cast<std::size_t>(std::countr_zero(whole ^ part))});
}

PooledVector<Pairing> best_order(std::span<const LabelSet> factors, const LabelSet& output,
                                 const LabelLengths& lengths) {
  const std::size_t all = (std::size_t{1} << factors.size()) - 1;
  PooledVector<Subset> subsets(all + 1);
  for (std::size_t whole = 1; whole <= all; ++whole)
    subsets[whole].labels = subsets[whole & (whole - 1)].labels | factors[std::countr_zero(whole)];
  for (std::size_t whole = 1; whole <= all; ++whole) {
    Subset& best = subsets[whole];
    best.kept = best.labels & (output | subsets[all ^ whole].labels);
    const std::size_t higher = whole & (whole - 1);
    for (std::size_t rest = higher; rest != 0; rest = (rest - 1) & higher) {
      const Subset& left = subsets[whole ^ rest];
      const Subset& right = subsets[rest];
      const double cost = left.cost + right.cost + elements(left.kept | right.kept, lengths);
      if (best.part != 0 && cost >= best.cost) continue;
      best.cost = cost;
      best.part = whole ^ rest;
    }
  }
  PooledVector<Pairing> order;
  list_pairings(subsets, all, order);
  return order;
}

/// Always takes the pair that shrinks the data most, among those that share a label if any do.
PooledVector<Pairing> greedy_order(std::span<const LabelSet> factors, const LabelSet& output,
                                   const LabelLengths& lengths) {
  struct Remaining {
    std::size_t position;
    LabelSet labels;
    double size;
  };
  PooledVector<Remaining> left;
  for (const LabelSet& labels : factors) left.push_back({left.size(), labels, elements(labels, lengths)});
  PooledVector<Pairing> order;
  while (left.size() > 1) {
    // The labels that at least so many factors have. The output counts as one.
    LabelSet once = output;
    LabelSet twice;
    LabelSet thrice;
    for (const Remaining& factor : left) {
      thrice |= twice & factor.labels;
      twice |= once & factor.labels;
      once |= factor.labels;
    }
    const auto kept = [&](const LabelSet& a, const LabelSet& b) {
      return (a & b & thrice) | ((a ^ b) & twice);
    };
    Pairing chosen{0, 1};
    std::tuple best{true, std::numeric_limits<double>::infinity(), 0.0};
    for (std::size_t i = 0; i < left.size(); ++i) {
      for (std::size_t j = i + 1; j < left.size(); ++j) {
        const LabelSet& a = left[i].labels;
        const LabelSet& b = left[j].labels;
        const bool apart = (a & b).none();
        if (apart && !std::get<0>(best)) continue;
        const std::tuple score{apart, elements(kept(a, b), lengths) - left[i].size - left[j].size,
                               elements(a | b, lengths)};
        if (score < best) {
          best = score;
          chosen = {i, j};
        }
      }
    }
    Remaining& product = left[chosen.first];
    order.push_back({product.position, left[chosen.second].position});
    product.labels = kept(product.labels, left[chosen.second].labels);
    product.size = elements(product.labels, lengths);
    left.erase(left.begin() + static_cast<std::ptrdiff_t>(chosen.second));
  }
  return order;
}

}  // namespace

PooledVector<Pairing> contraction_order(std::span<const LabelSet> factors, const LabelSet& output,
                                        const LabelLengths& lengths) {
  if (factors.size() == 2) return {Pairing{0, 1}};
  return factors.size() <= most_for_search ? best_order(factors, output, lengths)
                                           : greedy_order(factors, output, lengths);
}

}  // namespace reel::detail
