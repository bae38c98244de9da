// The LAPACK library, which is loaded on first use: linking one would slow every program's start.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "reel/dtype.hpp"

namespace reel::linalg {

/// Where the complex routine has another name, this is the real one's.
enum class Routine : std::uint8_t { getrf, potrf, trsm, geqrf, orgqr, gesdd, syevd, geev };
inline constexpr std::size_t routine_count = 8;

struct Provider {
  /// By routine, then by dtype from float32 on.
  std::array<std::array<void*, 4>, routine_count> addresses{};
  /// Whether it spreads a large matrix over threads of its own.
  bool has_threads = false;
  /// Whether several threads may call it at once.
  bool reentrant = true;

  void* address(Routine routine, DType dtype) const {
    return addresses[static_cast<std::size_t>(routine)][static_cast<int>(dtype) - static_cast<int>(float32)];
  }
};

/// Throws if there is none, and looks again at the next call.
const Provider& provider(const char* op);

}  // namespace reel::linalg
