// Opt-in: lets fmt print reel's types. A tensor or a sparse matrix takes a precision, as in "{:.2}".
#pragma once

#include <fmt/format.h>

#include <string>

#include "reel/device.hpp"
#include "reel/dtype.hpp"
#include "reel/shape.hpp"
#include "reel/sparse.hpp"
#include "reel/tensor.hpp"
#include "reel/variable.hpp"

namespace reel::detail {

template <class T>
struct TextFormatter : fmt::formatter<std::string> {
  template <class Context>
  auto format(const T& value, Context& context) const {
    return fmt::formatter<std::string>::format(to_string(value), context);
  }
};

struct TensorFormatter {
  constexpr auto parse(fmt::format_parse_context& context) {
    const auto* at = context.begin();
    if (at != context.end() && *at == '.') {
      options.precision = 0;
      for (++at; at != context.end() && *at >= '0' && *at <= '9' && options.precision < 100; ++at) {
        options.precision = options.precision * 10 + (*at - '0');
      }
    }
    if (at != context.end() && *at != '}')
      throw fmt::format_error("a tensor takes only a precision, as in {:.2}");
    return at;
  }
  template <class T, class Context>
  auto format(const T& x, Context& context) const {
    return fmt::format_to(context.out(), "{}", to_string(x, options));
  }
  PrintOptions options;
};

}  // namespace reel::detail

template <>
struct fmt::formatter<reel::DType> : reel::detail::TextFormatter<reel::DType> {};
template <>
struct fmt::formatter<reel::Device> : reel::detail::TextFormatter<reel::Device> {};
template <>
struct fmt::formatter<reel::Shape> : reel::detail::TextFormatter<reel::Shape> {};
template <>
struct fmt::formatter<reel::Tensor> : reel::detail::TensorFormatter {};
template <>
struct fmt::formatter<reel::Variable> : reel::detail::TensorFormatter {};
template <>
struct fmt::formatter<reel::SparseMatrix> : reel::detail::TensorFormatter {};

// A shape is a range, which would make its formatter ambiguous beside <fmt/ranges.h>.
FMT_BEGIN_NAMESPACE
template <class T, class Char>
struct is_range;
template <class Char>
struct is_range<reel::Shape, Char> : std::false_type {};
FMT_END_NAMESPACE
