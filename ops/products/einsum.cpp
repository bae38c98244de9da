// Reading einsum's subscripts.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "lib/core/axes.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/tensor_impl.hpp"
#include "ops/products/contraction.hpp"
#include "reel/ops/products.hpp"

namespace reel {

using namespace detail;

namespace {

constexpr const char* name = "einsum";
constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view dots = "...";

/// The subscripts of one operand, or of the output.
struct Term {
  /// Places in the alphabet.
  PooledVector<std::size_t> letters;
  bool has_ellipsis = false;
  std::size_t letters_before_ellipsis = 0;
};

Term parse_term(std::string_view text, std::string_view whole) {
  Term term;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t letter = alphabet.find(text[at]); letter != std::string_view::npos) {
      term.letters.push_back(letter);
    } else if (text.substr(at).starts_with(dots)) {
      if (term.has_ellipsis)
        fail<ValueError>(name, "in \"{}\", \"{}\" has more than one ellipsis", whole, text);
      term.has_ellipsis = true;
      term.letters_before_ellipsis = term.letters.size();
      at += dots.size() - 1;
    } else if (text[at] != ' ') {
      fail<ValueError>(name, "in \"{}\", \"{}\" has something other than letters and \"...\"", whole, text);
    }
  }
  return term;
}

/// Numbers the symbols as they appear, and checks their lengths. The symbols are the letters, and after them
/// the ellipsis's axes from the last.
class Labeller {
 public:
  explicit Labeller(std::string_view subscripts) : subscripts_(subscripts) { labels_.fill(-1); }

  Labels of_operand(std::string_view text, const Shape& shape, std::size_t operand) {
    const Term term = parse_term(text, subscripts_);
    if (term.has_ellipsis ? term.letters.size() > shape.size() : term.letters.size() != shape.size()) {
      fail<ShapeError>(name, "in \"{}\", operand {} has {} subscripts, but the shape {}", subscripts_,
                       operand, term.letters.size(), shape);
    }
    const std::size_t unnamed = shape.size() - term.letters.size();
    ellipsis_axes_ = std::max(ellipsis_axes_, unnamed);
    const Shape symbols = symbols_of(term, unnamed);
    Labels labels;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t earlier = shape[std::ranges::find(symbols, symbols[axis]) - symbols.begin()];
      if (earlier != shape[axis]) {
        fail<ShapeError>(name,
                         "in \"{}\", {} repeats in operand {} of shape {}, but the lengths {} and {} differ",
                         subscripts_, spelling(symbols[axis]), operand, shape, earlier, shape[axis]);
      }
      labels.push_back(use(symbols[axis], shape, axis, operand));
    }
    return labels;
  }

  Labels of_output(std::string_view text) const {
    const Term term = parse_term(text, subscripts_);
    if (!term.has_ellipsis && ellipsis_axes_ > 0) {
      fail<ValueError>(name, "in \"{}\", the output needs \"...\" for the {} axes that it stands for",
                       subscripts_, ellipsis_axes_);
    }
    for (const std::size_t letter : term.letters) {
      if (labels_[letter] < 0)
        fail<ValueError>(name, "in \"{}\", no operand has the output's {}", subscripts_, alphabet[letter]);
      if (std::ranges::count(term.letters, letter) > 1)
        fail<ValueError>(name, "in \"{}\", the output repeats {}", subscripts_, alphabet[letter]);
    }
    return labels_of(term);
  }

  /// The ellipsis, then the letters that appear once, in alphabetical order.
  Labels of_implicit_output() const {
    Term term;
    for (std::size_t letter = 0; letter < alphabet.size(); ++letter) {
      if (uses_[letter] == 1) term.letters.push_back(letter);
    }
    return labels_of(term);
  }

  const LabelLengths& lengths() const { return lengths_; }

 private:
  static std::string_view spelling(std::size_t symbol) {
    return symbol < alphabet.size() ? alphabet.substr(symbol, 1) : dots;
  }

  static Shape symbols_of(const Term& term, std::size_t unnamed) {
    require_ndim(name, term.letters.size() + unnamed);
    Shape letters;
    for (const std::size_t letter : term.letters) letters.push_back(static_cast<std::int64_t>(letter));
    Shape others;
    while (unnamed-- > 0) others.push_back(static_cast<std::int64_t>(alphabet.size() + unnamed));
    return splice(letters, term.letters_before_ellipsis, 0, others);
  }

  Labels labels_of(const Term& output) const {
    Labels labels = symbols_of(output, ellipsis_axes_);
    for (std::int64_t& symbol : labels) symbol = labels_[symbol];
    return labels;
  }

  std::int64_t use(std::size_t symbol, const Shape& shape, std::size_t axis, std::size_t operand) {
    if (uses_[symbol]++ == 0) {
      labels_[symbol] = std::ssize(lengths_);
      lengths_.push_back(1);
    }
    std::int64_t& length = lengths_[labels_[symbol]];
    if (length == 1) length = shape[axis];
    if (shape[axis] != length && shape[axis] != 1) {
      fail<ShapeError>(name,
                       "in \"{}\", {} has length {} in operand {} of shape {}, but {} in an earlier one",
                       subscripts_, spelling(symbol), shape[axis], operand, shape, length);
    }
    return labels_[symbol];
  }

  std::string_view subscripts_;
  std::array<std::int64_t, most_labels> labels_{};
  std::array<std::int64_t, most_labels> uses_{};
  LabelLengths lengths_;
  std::size_t ellipsis_axes_ = 0;
};

}  // namespace

Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands) {
  const std::size_t arrow = subscripts.find("->");
  std::string_view inputs = subscripts.substr(0, arrow);
  if (const auto terms = std::ranges::count(inputs, ',') + 1; terms != std::ssize(operands))
    fail<ValueError>(name, "\"{}\" describes {} operands, but there are {}", subscripts, terms,
                     operands.size());
  Labeller labeller(subscripts);
  PooledVector<Factor> factors;
  for (const Tensor& operand : operands) {
    const std::string_view term = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(inputs.size(), term.size() + 1));
    factors.push_back({operand, labeller.of_operand(term, checked(name, operand).shape, factors.size())});
  }
  const Labels output = arrow == std::string_view::npos ? labeller.of_implicit_output()
                                                        : labeller.of_output(subscripts.substr(arrow + 2));
  return contract(name, factors, output, labeller.lengths());
}

}  // namespace reel
