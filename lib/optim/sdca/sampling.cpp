#include "lib/optim/sdca/sampling.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/functors/philox.hpp"

namespace reel::detail::sdca {
namespace {

/// Walker's alias method. Its loops have no branches on the data, as those could not be predicted.
class AliasTable {
 public:
  /// `highest` is positive and finite.
  AliasTable(std::span<const double> priorities, double highest) : cells_(priorities.size()) {
    const std::size_t count = cells_.size();
    double total = 0;
    for (std::size_t i = 0; i < count; ++i) total += cells_[i].share = priorities[i] / highest;

    // Those with less than a cell's worth gather from the front, and the others from the back.
    Order queue(count);
    std::size_t poor_end = 0;
    std::size_t rich = count;
    const double scale = static_cast<double>(count) / total;
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_poor = (cells_[i].share *= scale) < 1;
      cells_[i].alias = queue[poor_end] = queue[rich - 1] = static_cast<std::int64_t>(i);
      poor_end += static_cast<std::size_t>(is_poor);
      rich -= static_cast<std::size_t>(!is_poor);
    }
    // A donor that falls below a cell's worth is thereby at the end of the poor.
    for (std::size_t poor = 0; poor < rich && rich < count; ++poor) {
      Cell& taker = cells_[queue[poor]];
      taker.alias = queue[rich];
      rich += static_cast<std::size_t>((cells_[taker.alias].share -= 1 - taker.share) < 1);
    }
  }

  std::int64_t draw(Draws& draws) const {
    const auto own = static_cast<std::int64_t>(draws.below(cells_.size()));
    const std::array<std::int64_t, 2> choices{cells_[own].alias, own};
    return choices[static_cast<std::size_t>(draws.fraction() < cells_[own].share)];
  }

 private:
  struct Cell {
    double share;
    std::int64_t alias;
  };
  PooledVector<Cell> cells_;
};

/// The last is below the spacing of Draws::fraction(), and stands for all further ones.
constexpr std::array acceptance{1.0,  1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8,
                                1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 0.0};

/// Fills the front of `order`, and returns how much of it.
std::size_t draw_until_rejected(const AliasTable& table, Order& order, std::span<std::uint8_t> visits,
                                Draws& draws) {
  const std::size_t count = order.size();
  std::size_t accepted = 0;
  std::size_t rejected = 0;
  std::array<std::int64_t, 64> candidates{};  // drawn ahead, so that their cache misses overlap
  while (accepted < count && rejected < count) {
    const std::span run(candidates.data(), std::min({candidates.size(), count - accepted, count - rejected}));
    for (std::int64_t& candidate : run) candidate = table.draw(draws);
    for (const std::int64_t candidate : run) {
      const auto taken = static_cast<std::uint8_t>(draws.fraction() < acceptance[visits[candidate]]);
      order[accepted] = candidate;
      visits[candidate] += taken;
      accepted += taken;
      rejected += 1 - taken;
    }
  }
  return accepted;
}

}  // namespace

Draws::Draws(std::uint64_t seed, std::uint64_t stream, std::uint64_t position)
    : state_(functor::wide_word(functor::philox(seed, stream, position), 0)) {}

void shuffle(std::span<std::int64_t> items, Draws& draws) {
  for (std::size_t left = items.size(); left > 1; --left)
    std::swap(items[left - 1], items[draws.below(left)]);
}

Order sample_adaptively(std::span<const double> priorities, Draws& draws) {
  const std::size_t count = priorities.size();
  Order order(count);
  PooledVector<std::uint8_t> visits(count);
  const double highest = count == 0 ? 0 : *std::max_element(priorities.begin(), priorities.end());
  std::size_t filled =
      highest > 0 ? draw_until_rejected(AliasTable(priorities, highest), order, visits, draws) : 0;

  Order unvisited(count);
  std::size_t unvisited_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    unvisited[unvisited_count] = static_cast<std::int64_t>(i);
    unvisited_count += static_cast<std::size_t>(visits[i] == 0);
  }
  unvisited.resize(unvisited_count);
  shuffle(unvisited, draws);

  // Most of a hinge's priorities are 0, and need no sorting.
  PooledVector<std::pair<double, std::size_t>> ranked;
  for (std::size_t k = 0; k < unvisited_count; ++k) {
    if (priorities[unvisited[k]] > 0) ranked.emplace_back(-priorities[unvisited[k]], k);
  }
  std::ranges::sort(ranked);  // ties keep their shuffled order
  for (std::size_t k = 0; k < ranked.size() && filled < count; ++k)
    order[filled++] = unvisited[ranked[k].second];
  for (std::size_t k = 0; k < unvisited_count && filled < count; ++k) {
    if (priorities[unvisited[k]] == 0) order[filled++] = unvisited[k];
  }
  return order;
}

}  // namespace reel::detail::sdca
