// Data for the tests of SDCA.
#pragma once

#include <array>
#include <reel/io/numpy.hpp>
#include <reel/optim/sdca.hpp>

#include "test/support/files.hpp"
#include "test/support/testing.hpp"

using namespace reel::optim;

namespace reel::testing {

inline constexpr std::array sdca_losses{SdcaLoss::logistic, SdcaLoss::squared, SdcaLoss::hinge,
                                        SdcaLoss::smooth_hinge, SdcaLoss::poisson};

/// One of the arrays of scripts/record_sdca_optima.py.
inline Tensor sdca_array(const std::string& name) {
  return load_npz(source_file("test/optim/sdca/data/optima.npz")).at(name);
}

/// 40 examples of 6 features.
struct SdcaProblem {
  explicit SdcaProblem(SdcaLoss loss) : y(sdca_array("labels")(static_cast<int>(loss))) {}

  static constexpr std::int64_t batches = 3;
  /// The ids are scattered, and some are negative.
  SdcaBatch operator()(std::int64_t number) const {
    const Slice rows(16 * number, 16 * (number + 1));
    return {x(rows), y(rows), ((arange(40) - 7) * 1'000'000'007)(rows), c(rows)};
  }

  Tensor x = sdca_array("features");
  Tensor y;
  Tensor c = sdca_array("example_weights");
};

}  // namespace reel::testing
