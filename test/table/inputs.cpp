#include "test/table/inputs.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <complex>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>

namespace reel::table {
namespace {

using Values = std::vector<std::complex<double>>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (part.find_first_not_of(' ') != std::string::npos) parts.push_back(part);
  }
  return parts;
}

InputSpec parse_input(std::string text) {
  InputSpec spec;
  if (const std::size_t end = text.find(']'); end != std::string::npos) {
    const std::size_t begin = text.find('[') + 1;
    spec.lengths = split_at(text.substr(begin, end - begin), ' ');
    text.erase(begin - 1, end - begin + 2);
  }
  for (const std::string& word : split_at(text, ' ')) {
    if (word == "real") {
      spec.stays_real = true;
    } else if (is_among(word, {"special", "ties", "sorted", "regular", "hermitian", "definite", "mask", "int",
                               "index", "distinct", "length", "count", "axis"})) {
      spec.kind = word;
    } else if (!spec.has_case_dtype() || word.find("..") != std::string::npos) {
      spec.argument = word;
    } else {
      throw std::invalid_argument("a row's inputs have the unknown word " + word);
    }
  }
  return spec;
}

/// Holds every letter that the input's description uses.
std::string letters_of(const InputSpec& spec) {
  const std::string letters = std::accumulate(spec.lengths.begin(), spec.lengths.end(), std::string());
  return spec.has_case_dtype() || spec.kind == "int" ? letters : letters + spec.argument;
}

struct Range {
  double low, high;
};

Range parse_range(const std::string& text) {
  const std::size_t dots = text.find("..");
  return {std::stod(text.substr(0, dots)), std::stod(text.substr(dots + 2))};
}

// The standard fixes the engine's output but not its distributions', so those are written out here.
class Drawer {
 public:
  Drawer(const Row& row, const Drawing& drawing)
      : drawing_(drawing),
        specs_(input_specs(row)),
        engine_(hash_of(row.inputs, hash_of(row.reference)) + drawing.seed * 64 +
                static_cast<std::uint64_t>(drawing.dtype)),
        case_{row, drawing, {}, {}} {}

  Case draw() {
    choose_lengths();
    std::vector<Shape> shapes;
    shapes.reserve(specs_.size());
    for (const InputSpec& spec : specs_) shapes.push_back(shape_of(spec));
    if (misfit_.first < shapes.size()) ++shapes[misfit_.first][misfit_.second];
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const InputSpec& spec = specs_[i];
      case_.bounds.push_back(0);
      case_.inputs.push_back(spec.has_case_dtype() ? numbers(spec, shapes[i]) : positions(spec, shapes[i]));
    }
    return case_;
  }

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }

  void choose_lengths() {
    const bool any = drawing_.size == Drawing::Size::any;
    for (std::int64_t axes = between(0, any ? 2 : 1); axes > 0; --axes)
      batch_.push_back(any ? between(1, 3) : 2);
    std::string may_be_zero;
    int large_left = any && between(0, 3) == 0 ? 2 : 0;
    for (const InputSpec& spec : specs_) {
      for (const char letter : letters_of(spec)) {
        if (std::isalpha(letter) == 0 || letters_.contains(letter)) continue;
        const bool lower = std::islower(letter) != 0;
        letters_[letter] = any ? between(lower ? 1 : 2, 6) : between(2, 3);
        if (between(0, 1) == 0 && large_left-- > 0) letters_[letter] = between(20, 40);
        if (lower) may_be_zero += letter;
      }
    }
    if (drawing_.size != Drawing::Size::empty) return;
    // Consecutive seeds empty each letter in turn, and then the batch.
    const std::size_t turn = drawing_.seed % (may_be_zero.size() + 1);
    if (turn < may_be_zero.size()) {
      letters_[may_be_zero[turn]] = 0;
    } else {
      batch_ = {0};
    }
  }

  std::int64_t length_of(const std::string& text) const {
    std::int64_t total = 0;
    for (const std::string& term : split_at(text, '+'))
      total += std::isalpha(term[0]) != 0 ? letters_.at(term[0]) : std::stoll(term);
    return total;
  }

  Shape shape_of(const InputSpec& spec) {
    Shape shape;
    for (const std::string& length : spec.lengths) {
      if (length == "*") {
        for (const std::int64_t axis : batch_) shape.push_back(axis);
      } else if (length == "?") {
        for (auto i = between(0, 1) * between(0, std::ssize(batch_)); i < std::ssize(batch_); ++i)
          shape.push_back(between(0, 2) == 0 ? 1 : batch_[i]);
      } else {
        if (length == std::string(1, drawing_.misfit)) misfit_ = {&spec - specs_.data(), shape.size()};
        shape.push_back(length_of(length));
      }
    }
    return shape;
  }

  double number(const InputSpec& spec, DType dtype) {
    const bool whole = !is_inexact(dtype);
    if (spec.kind == "ties") return static_cast<double>(between(dtype == uint8 ? 0 : -1, 2));
    if (spec.kind == "special" && !whole && between(0, 2) != 0) {
      const bool wide = dtype == float64 || dtype == complex128;
      const double tiny = wide ? 1e-310 : 1e-40;
      const double huge = wide ? 1e300 : 1e30;
      const std::array choices{0.0, 1.0, infinity, not_a_number, tiny, huge, 0.5, 100.0};
      const double size = choices[between(0, std::ssize(choices) - 1)];
      return between(0, 1) == 0 ? size : -size;
    }
    const double reach = whole ? 9 : 2;
    const auto [low, high] = spec.argument.empty() ? Range{-reach, reach} : parse_range(spec.argument);
    // A grid of 2^-32 hides whether the compiler fuses the product and the sum.
    if (!whole) return std::round((low + (high - low) * (engine_() >> 11) * 0x1p-53) * 0x1p32) * 0x1p-32;
    const double least = dtype == bool_ || dtype == uint8 ? 0 : -1e18;
    const auto first = static_cast<std::int64_t>(std::max(std::ceil(low), least));
    const auto last = static_cast<std::int64_t>(std::min(std::floor(high), dtype == bool_ ? 1 : 1e18));
    return static_cast<double>(between(first, std::max(first, last)));
  }

  /// Dominant diagonals keep the matrices far from singular, and their eigenvalues apart, with no products.
  void structure(const std::string& kind, std::complex<double>* matrix, std::int64_t n, DType dtype) {
    const bool whole = !is_inexact(dtype);
    const double shrink = std::exp2(-std::ceil(std::log2(n)));
    const bool is_unsigned = dtype == bool_ || dtype == uint8;
    for (std::int64_t i = 0; i < n * n; ++i)
      matrix[i] = whole ? static_cast<double>(n <= 3 && matrix[i].real() > 0) : matrix[i] * shrink;
    for (std::int64_t i = 0; i < n; ++i) {
      std::complex<double>& diagonal = matrix[i * n + i];
      if (kind == "regular") {
        diagonal += i % 2 == 0 || is_unsigned ? 4 : -4;
        continue;
      }
      for (std::int64_t j = 0; j < i; ++j) matrix[i * n + j] = std::conj(matrix[j * n + i]);
      const std::int64_t lowest = kind == "definite" || is_unsigned ? 4 : -4;
      diagonal = diagonal.real() / 4 * (whole ? 0 : 1) + static_cast<double>(lowest + 3 * i);
    }
    for (std::int64_t i = 1; kind == "regular" && i < n; ++i) {
      const std::int64_t other = between(0, i);
      if (other != i) std::swap_ranges(matrix + i * n, matrix + (i + 1) * n, matrix + other * n);
    }
  }

  Tensor numbers(const InputSpec& spec, const Shape& shape) {
    DType dtype = drawing_.dtype;
    if (spec.stays_real && is_complex(dtype)) dtype = dtype == complex64 ? float32 : float64;
    Values values(shape.elements());
    for (std::complex<double>& value : values) {
      value.real(number(spec, dtype));
      if (is_complex(dtype)) value.imag(number(spec, dtype));
    }
    const std::int64_t n = shape.empty() ? 1 : shape[-1];
    if (spec.kind == "sorted") {
      for (auto row = values.begin(); row != values.end(); row += n)
        std::sort(row, row + n, [](auto x, auto y) { return x.real() < y.real(); });
    } else if (is_among(spec.kind, {"regular", "hermitian", "definite"}) && shape[-2] == n) {
      for (std::int64_t at = 0; at < std::ssize(values); at += n * n)
        structure(spec.kind, values.data() + at, n, dtype);
    }
    const Tensor all = from_vector(std::move(values), shape);
    return (is_complex(dtype) ? all : real(all)).to(dtype);
  }

  Tensor positions(const InputSpec& spec, const Shape& shape) {
    std::int64_t low = 0;
    std::int64_t high = 1;
    if (spec.kind == "int") {
      const Range range = parse_range(spec.argument);
      low = std::llround(range.low);
      high = std::llround(range.high);
    } else if (spec.kind == "axis") {
      low = -case_.inputs.at(0).ndim();
      high = -low - 1;
    } else if (spec.kind != "mask") {
      const bool from_the_end = spec.argument.at(0) == '-';
      const std::int64_t bound = case_.bounds.back() = length_of(spec.argument.substr(from_the_end ? 1 : 0));
      const bool counts = spec.kind == "length" || spec.kind == "count";
      high = counts ? bound : bound - 1;
      if (counts) low = spec.kind == "length" ? bound : std::min<std::int64_t>(bound, 1);
      if (from_the_end) low = -bound;
    }
    std::vector<std::int64_t> values(shape.elements());
    std::vector<std::int64_t> unused;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if (spec.kind != "distinct") {
        values[i] = between(low, std::max(low, high));
        continue;
      }
      if (i % shape[-1] == 0) {
        unused.resize(high + 1);
        std::iota(unused.begin(), unused.end(), 0);
      }
      if (unused.empty()) throw std::invalid_argument("a row asks for more distinct values than there are");
      std::swap(unused[between(0, std::ssize(unused) - 1)], unused.back());
      values[i] = unused.back();
      unused.pop_back();
    }
    return from_vector(std::move(values), shape).to(spec.kind == "mask" ? bool_ : int64);
  }

  Drawing drawing_;
  std::vector<InputSpec> specs_;
  std::mt19937_64 engine_;
  Case case_;
  std::map<char, std::int64_t> letters_;
  std::vector<std::int64_t> batch_;
  /// An input and an axis.
  std::pair<std::size_t, std::size_t> misfit_{SIZE_MAX, 0};
};

}  // namespace

bool InputSpec::has_case_dtype() const {
  return !is_among(kind, {"mask", "int", "index", "distinct", "length", "count", "axis"});
}

std::vector<InputSpec> input_specs(const Row& row) {
  std::vector<InputSpec> specs;
  for (const std::string& text : split_at(row.inputs, ',')) specs.push_back(parse_input(text));
  return specs;
}

bool has_kind(const Row& row, std::string_view kind) {
  return std::ranges::any_of(input_specs(row), [&](const InputSpec& spec) { return spec.kind == kind; });
}

std::uint64_t empty_turns(const Row& row) {
  std::set<char> may_be_zero;
  for (const InputSpec& spec : input_specs(row)) {
    for (const char letter : letters_of(spec)) {
      if (std::islower(letter) != 0) may_be_zero.insert(letter);
    }
  }
  return may_be_zero.size() + 1;
}

std::vector<DType> dtypes_of(const Row& row) {
  if (std::ranges::none_of(input_specs(row), &InputSpec::has_case_dtype)) return {float32};
  std::vector<DType> dtypes;
  for (const DType dtype : all_dtypes) {
    if (takes(row, dtype)) dtypes.push_back(dtype);
  }
  return dtypes;
}

Case draw(const Row& row, const Drawing& drawing) { return Drawer(row, drawing).draw(); }

std::string describe(const Case& drawn) {
  std::ostringstream text;
  text << drawn.row.text << " in " << drawn.drawing.dtype << ", seed " << drawn.drawing.seed;
  char name = 'a';
  for (const Tensor& input : drawn.inputs) {
    text << "\n" << name++ << " " << input.shape();
    if (input.size() <= 24) text << " = " << to_string(flatten(input), {.precision = 6, .line_width = 200});
  }
  return text.str();
}

std::uint64_t hash_of(std::string_view bytes, std::uint64_t hash) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return hash;
}

}  // namespace reel::table
