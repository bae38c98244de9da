// A row of the op table: one use of an op, its reference in Python, and the inputs to draw for it.
// Every check in this folder runs on every row, and every public function of the ops needs a row.
//
//   ROW(linalg::solve(a, b), "torch.linalg.solve(a, b)", "[* N N] regular, [? N k]", .looser = 10)
//
// The inputs are `a` to `e` on both sides. The reference may use `torch`, `F` (torch.nn.functional), `np`,
// `scipy`, `math` and the functions of scripts/oracle/. It gets float64 or complex128 tensors whatever the
// precision of the case, and gives a tensor, an array or a sequence of those. Gradients are compared where it
// is made of PyTorch's ops.
//
// An input is `[lengths] values`. A length is one of:
//   3     just that
//   n     1 to 6, or now and then 20 to 40; 0 in the cases about empty inputs
//   N     the same, but at least 2, and never 0
//   n+K   a sum of such; a letter has one value throughout a case
//   *     none to two axes, the same throughout a case
//   ?     axes that broadcast to those of `*`
//
// These values have the case's dtype. Put `real` first for one that stays real in a complex case.
//   (nothing)   in -2..2, or -9..9 for integers
//   0.1..3      in that range: both parts of a complex number, and the nearest integers if it has none
//   special     zeros, infinities, NaN, tiny and huge among ordinary values; no gradients are compared
//   ties        a few whole numbers, repeated; no gradients are compared with finite differences
//   sorted      ascending along the last axis
//   regular     square matrices that are far from singular, and need pivoting
//   hermitian   symmetric if real, with well separated eigenvalues
//   definite    hermitian and positive definite
// These have a dtype of their own. Without `[lengths]` they have no axes; read them with integer() and int().
//   mask        bool
//   int -3..3   int64, with both ends possible
//   index N     int64 in [0, N); `index -N` is in [-N, N). A value out of range must give IndexError
//   distinct N  the same, without repeats along the last axis
//   length n    the letter's value
//   count n     1 to the letter's value, or 0 if that is
//   axis        an axis of `a`, perhaps negative. One out of range must give ShapeError
#pragma once

#include <cstdint>
#include <initializer_list>
#include <reel/reel.hpp>
#include <vector>

namespace reel::table {

using Tensors = std::vector<Tensor>;

/// Kinds of dtype.
inline constexpr std::uint8_t bools = 1, integers = 2, floats = 4, complexes = 8;

struct Row {
  const char* text;
  Tensors (*run)(const Tensors& inputs);
  const char* reference;
  const char* inputs;
  /// These must give DTypeError. All others must give the reference's values.
  std::uint8_t refuses = 0;
  /// These are not tried, since the inputs make no sense in them, or the reference has other rules.
  std::uint8_t skips = 0;
  /// Up to this order, derivatives are checked against finite differences. 0 for a function with none.
  int order = 2;
  /// Multiplies the tolerances, for a function that is known to magnify rounding errors. Say why.
  double looser = 1;
  /// Inputs that disagree about a letter's value must give ShapeError, unless this is false.
  bool lengths_must_agree = true;
  /// The result's dtypes must be the reference's, unless this is false.
  bool reference_has_dtype = true;
};

/// A static one of these in each file of rows/ adds that family to the table.
struct Family {
  Family(const char* name, std::initializer_list<Row> rows);
};

/// The value of an input with no axes.
int integer(const Tensor& input);

/// What an expression of a row may give.
Tensors results(const Tensor& one);
inline Tensors results(Tensors several) { return several; }

/// The members of a struct of tensors: `ROW(fields<2>(linalg::slogdet(a)), ...)`.
template <int count, class Struct>
Tensors fields(const Struct& all) {
  if constexpr (count == 2) {
    const auto& [first, second] = all;
    return {first, second};
  } else if constexpr (count == 3) {
    const auto& [first, second, third] = all;
    return {first, second, third};
  } else {
    const auto& [first, second, third, fourth] = all;
    return {first, second, third, fourth};
  }
}

}  // namespace reel::table

/// Put the expression in parentheses if it has a comma outside any.
#define ROW(expression, python, drawn, ...)                                                                 \
  ::reel::table::Row {                                                                                      \
    .text = #expression,                                                                                    \
    .run =                                                                                                  \
        [](const ::reel::table::Tensors& given) {                                                           \
          [[maybe_unused]] const ::reel::Tensor &a = given[0], &b = given[1], &c = given[2], &d = given[3], \
                                                &e = given[4];                                              \
          return ::reel::table::results(expression);                                                        \
        },                                                                                                  \
    .reference = (python), .inputs = (drawn), __VA_ARGS__                                                   \
  }

using namespace reel;
using namespace reel::table;
