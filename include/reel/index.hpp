// What can stand between the parentheses of `x(...)`.
#pragma once

#include <cstdint>
#include <optional>

#include "reel/api.hpp"
#include "reel/shape.hpp"

namespace reel {

class Tensor;

/// Python's `start:stop:step`. An end given as `{}` is open.
struct Slice {
  /// An integer, or none. A fraction or a bool does not compile.
  struct End {
    End() = default;
    End(std::nullopt_t /*open*/) {}
    template <class T, class = detail::IfInteger<T>>
    End(T at) : position(detail::saturate(at)) {}
    template <class T, class = detail::IfInteger<T>>
    End(const std::optional<T>& at) {
      if (at) position = detail::saturate(*at);
    }
    std::optional<std::int64_t> position;
  };

  Slice(End from, End to, Dim stride = 1) : start(from.position), stop(to.position), step(stride.value) {}
  std::optional<std::int64_t> start, stop;
  std::int64_t step;
};

/// A whole axis.
inline constexpr struct Colon {
} colon{};
/// As many whole axes as the other indices leave.
inline constexpr struct Ellipsis {
} ellipsis{};
/// A new axis of length 1.
inline constexpr struct NewAxis {
} newaxis{};

namespace detail {

struct Index {
  enum class Kind : std::uint8_t { integer, range, ellipsis, newaxis, array };

  template <class T, class = IfInteger<T>>
  explicit Index(T at) : kind(Kind::integer), position(saturate(at)) {}
  explicit Index(const Slice& slice) : range(slice) {}
  explicit Index(Colon /*unused*/) {}
  explicit Index(Ellipsis /*unused*/) : kind(Kind::ellipsis) {}
  explicit Index(NewAxis /*unused*/) : kind(Kind::newaxis) {}
  explicit Index(const Tensor& positions) : kind(Kind::array), array(&positions) {}

  Kind kind = Kind::range;
  std::int64_t position = 0;
  Slice range{{}, {}};
  const Tensor* array = nullptr;
};

}  // namespace detail
}  // namespace reel
