// A feature matrix, read in place row by row. The vector `v` is always float64.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "reel/optim/sdca.hpp"

namespace reel::detail::sdca {

/// The proximal step of the L1 penalty.
inline double shrunk(double value, double threshold) {
  return value - std::min(std::max(value, -threshold), threshold);
}

class Rows {
 public:
  /// How many rows after the first dot_and_prefetch() reads the numbers of.
  static constexpr int lookahead = 8;

  struct Summary {
    double squared_norm;
    std::uint64_t hash;
  };

  Rows(const Shape& shape, std::int64_t entries) : count(shape[0]), width(shape[1]), entries_(entries) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  virtual ~Rows() = default;

  /// The product of a row with `v`, shrunk by `threshold`.
  virtual double dot(std::int64_t row, const double* v, double threshold) const = 0;
  /// The same for row `order[0]`, meanwhile fetching what the next ones will need.
  virtual double dot_and_prefetch(const std::int64_t* order, const double* v, double threshold) const = 0;
  /// Adds `factor` times a row to `v`.
  virtual void add(std::int64_t row, double factor, double* v) const = 0;
  virtual Summary summarize(std::int64_t row) const = 0;
  virtual bool is_finite(std::int64_t row) const = 0;

  /// How many rows make a task for one thread.
  std::int64_t grain() const;

  const std::int64_t count, width;

 private:
  std::int64_t entries_;
};

/// Copies only features that are not float32 or float64, or whose rows are not contiguous.
std::unique_ptr<Rows> read_rows(const char* caller, const optim::SdcaFeatures& features);

}  // namespace reel::detail::sdca
