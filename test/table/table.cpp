#include "test/table/table.hpp"

#include <cmath>
#include <complex>
#include <cstdlib>
#include <sstream>
#include <string_view>

namespace reel::table {
namespace {

std::vector<Entry>& registered() {
  static std::vector<Entry> all;
  return all;
}

bool is_finite(std::complex<double> z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

double mean_finite_size(const std::vector<std::complex<double>>& values) {
  double mean = 0;
  for (const auto& value : values) mean += is_finite(value) ? std::abs(value) / std::ssize(values) : 0;
  return mean;
}

}  // namespace

Family::Family(const char* name, std::initializer_list<Row> rows) {
  for (const Row& row : rows) registered().push_back({name, row});
}

std::vector<Entry> entries() {
  const char* wanted = std::getenv("REEL_TABLE_ROW");
  std::vector<Entry> chosen;
  for (const Entry& entry : registered()) {
    if (wanted == nullptr || std::string_view(entry.row.text).find(wanted) != std::string_view::npos)
      chosen.push_back(entry);
  }
  return chosen;
}

int integer(const Tensor& input) { return input.item<int>(); }

Tensors results(const Tensor& one) { return {one}; }

std::uint8_t kind_of(DType dtype) {
  if (dtype == bool_) return bools;
  if (is_integer(dtype)) return integers;
  return is_floating(dtype) ? floats : complexes;
}

bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

bool takes(const Row& row, DType dtype) { return ((row.refuses | row.skips) & kind_of(dtype)) == 0; }

Tensors evaluate(const Row& row, Tensors inputs) {
  inputs.resize(5);
  return row.run(inputs);
}

Tensor weights(const Shape& shape, double phase) {
  std::vector<double> values(shape.elements());
  for (double& value : values) value = std::sin(phase++);
  return from_vector(std::move(values), shape);
}

Tensors gradients_of(const std::function<Tensor(const Tensors&)>& scalar, const Tensors& inputs) {
  GradientTape tape;
  Tensors sources;
  for (const Tensor& input : inputs) {
    if (!is_inexact(input.dtype())) continue;
    tape.watch(input);
    sources.push_back(input);
  }
  const Tensors found = tape.gradient(scalar(inputs), sources, {.unconnected = Unconnected::zeros});
  Tensors all;
  auto next = found.begin();
  for (const Tensor& input : inputs) all.push_back(is_inexact(input.dtype()) ? *next++ : Tensor());
  return all;
}

double tolerance_of(DType dtype) {
  switch (dtype) {
    case float16: return 3e-3;
    case bfloat16: return 2e-2;
    case float32:
    case complex64: return 1e-5;
    case float64:
    case complex128: return 1e-12;
    default: return 0;
  }
}

Verdict agrees(const Tensor& actual, const Tensor& expected, double tolerance, bool errors_spread) {
  if (actual.shape() != expected.shape()) return near(actual, expected, 0);
  if (!is_inexact(actual.dtype()) && !is_inexact(expected.dtype()))
    return same(actual.to(int64), expected.to(int64));
  const auto got = actual.to_vector<std::complex<double>>();
  const auto wanted = expected.to_vector<std::complex<double>>();
  const double floor = 1 + (errors_spread ? mean_finite_size(wanted) : 0);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i]) continue;
    if (is_finite(wanted[i])) {
      if (std::abs(got[i] - wanted[i]) <= tolerance * (floor + std::abs(wanted[i]))) continue;
    } else if (is_complex(actual.dtype()) ? !is_finite(got[i])  // libraries differ in which part is NaN
                                          : std::isnan(got[i].real()) && std::isnan(wanted[i].real())) {
      continue;
    }
    std::ostringstream text;
    text.precision(17);
    text << "element " << i << " of " << actual.shape() << " is " << got[i] << ", not " << wanted[i];
    return {text.str()};
  }
  return {};
}

}  // namespace reel::table
