// Each function's worst error in units in the last place (ULP), against the C library in a wider type.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <random>
#include <string_view>
#include <type_traits>

#include "test/ops/elementwise/exact.hpp"
#include "test/support/testing.hpp"

namespace {

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

struct Subject {
  const char* text;
  Tensor (*op)(const Tensor& x, const Tensor& y);
  double (*in_double)(double x, double y);
  long double (*in_long_double)(long double x, long double y);
  /// As docs/elementwise.md promises.
  double float_bound, double_bound;
  /// Draws `y` for an `x`, from a `u` in [-1, 1].
  double (*partner)(double x, double u) = nullptr;
  /// For a function that cancels near its zeros: smaller results count in the ULP of this size.
  double float_floor = 0, double_floor = 0;
  /// For a function that falls as exp(z) does, and so magnifies the rounding of `z`: errors count in -z ULP.
  double (*exponent)(double x) = nullptr;
  /// Whether a result of zero has the C library's sign.
  bool signs_zero = true;
};

#define EXACT(T, formula)              \
  [](T x, [[maybe_unused]] T y) -> T { \
    using Real [[maybe_unused]] = T;   \
    return formula;                    \
  }
#define SUBJECT(call, formula, for_float, for_double, ...)                                       \
  Subject {                                                                                      \
    .text = #call, .op = [](const Tensor& x, [[maybe_unused]] const Tensor& y) { return call; }, \
    .in_double = EXACT(double, formula), .in_long_double = EXACT(long double, formula),          \
    .float_bound = (for_float), .double_bound = (for_double), __VA_ARGS__                        \
  }
#define LIKE_C(name, for_float, for_double) SUBJECT(name(x), std::name(x), for_float, for_double)

/// The powers span the range of float, and a little more.
double exponent_for(double x, double u) {
  const double y = u * 160 / std::log2(std::abs(x));
  return x < 0 ? std::round(y) : y;
}

double similar_size(double x, double u) { return x * u * std::exp2(std::fmod(u * 1000, 6)); }

using std::numbers::pi_v;

const std::vector<Subject> subjects{
    LIKE_C(sqrt, 0.501, 0.501),
    SUBJECT(rsqrt(x), 1 / std::sqrt(x), 1.5, 1.5),
    SUBJECT(square(x), x* x, 0.501, 0.501),
    SUBJECT(reciprocal(x), 1 / x, 0.501, 0.501),
    LIKE_C(cbrt, 1, 4),
    SUBJECT(pow(x, y), std::pow(x, y), 1, 1, .partner = exponent_for),
    SUBJECT(pow(x, 3), std::pow(x, Real(3)), 1.5, 1.5),
    SUBJECT(pow(x, 0.5), std::pow(x, Real(0.5)), 0.501, 0.501),
    SUBJECT(pow(x, -0.5), std::pow(x, Real(-0.5)), 1.5, 1.5),
    SUBJECT(pow(x, -2), std::pow(x, Real(-2)), 2, 2),
    SUBJECT(hypot(x, y), std::hypot(x, y), 1.5, 1.5, .partner = similar_size),
    LIKE_C(exp, 1.5, 1.5),
    LIKE_C(exp2, 1.5, 1.5),
    LIKE_C(expm1, 2, 2),
    LIKE_C(log, 1, 1),
    LIKE_C(log2, 1, 1),
    LIKE_C(log10, 1, 1),
    LIKE_C(log1p, 1.5, 1.5),
    SUBJECT(logaddexp(x, y),
            x == y ? x + std::numbers::ln2_v<Real> : std::max(x, y) + exact::softplus(-std::abs(x - y)), 2, 2,
            .partner = similar_size, .float_floor = 1, .double_floor = 1, .signs_zero = false),
    LIKE_C(sin, 2, 2),
    LIKE_C(cos, 2, 2),
    LIKE_C(tan, 4, 4),
    LIKE_C(asin, 2.5, 2.5),
    LIKE_C(acos, 1.5, 1.5),
    LIKE_C(atan, 2, 2),
    SUBJECT(atan2(x, y), std::atan2(x, y), 2.5, 2.5, .partner = similar_size),
    SUBJECT(deg2rad(x), x*(pi_v<Real> / 180), 1, 1),
    SUBJECT(rad2deg(x), x * (180 / pi_v<Real>), 1.5, 1.5),
    LIKE_C(sinh, 2.5, 2.5),
    LIKE_C(cosh, 2, 2),
    LIKE_C(tanh, 3, 3),
    LIKE_C(asinh, 2.5, 2.5),
    LIKE_C(acosh, 3, 3),
    LIKE_C(atanh, 2.5, 2.5),
    LIKE_C(erf, 1.5, 1.5),
    LIKE_C(erfc, 1.5, 4),
    SUBJECT(erfinv(x), exact::erfinv(x), 4, 4),
    LIKE_C(lgamma, 2, 8),
    SUBJECT(digamma(x), exact::digamma(x), 1, 32, .double_floor = 1),
    SUBJECT(polygamma(1, x), exact::trigamma(x), 1, 8),
    SUBJECT(polygamma(2, x), exact::tetragamma(x), 1, 128, .double_floor = 1, .signs_zero = false),
    SUBJECT(xlogy(x, y), x == 0 && !std::isnan(y) ? 0 : x * std::log(y), 2.5, 2.5, .partner = similar_size),
    SUBJECT(logit(x), exact::logit(x), 3, 3),
    SUBJECT(sinc(x), exact::sinc(x), 4, 4, .signs_zero = false),
    SUBJECT(sigmoid(x), exact::sigmoid(x), 3, 3),
    SUBJECT(log_sigmoid(x), -exact::softplus(-x), 3, 3, .signs_zero = false),
    SUBJECT(softplus(x), exact::softplus(x), 3, 3),
    SUBJECT(
        softplus(x, 3), x > 1000 ? x : exact::softplus(3 * x) / 3, 4, 4,
        .exponent = [](double x) { return 3 * x; }),
    SUBJECT(softsign(x), std::isinf(x) ? std::copysign(Real(1), x) : x / (1 + std::abs(x)), 1.5, 1.5),
    SUBJECT(leaky_relu(x), x > 0 ? x : x * Real(0.01), 1, 1),
    SUBJECT(elu(x), x > 0 ? x : std::expm1(x), 1.5, 1.5),
    SUBJECT(celu(x, 0.75), x > 0 ? x : Real(0.75) * std::expm1(x / Real(0.75)), 3, 3),
    SUBJECT(selu(x), 1.0507009873554804934L * (x > 0 ? x : 1.6732632423543772848L * std::expm1(x)), 3, 3),
    SUBJECT(gelu(x), exact::gated(x, std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2), 7, 7,
            .signs_zero = false),
    SUBJECT(gelu_tanh(x), exact::gated(x, exact::sigmoid(exact::gelu_tanh_exponent(x))), 4, 4,
            .exponent = exact::gelu_tanh_exponent<double>, .signs_zero = false),
    SUBJECT(silu(x), exact::gated(x, exact::sigmoid(x)), 4, 4, .signs_zero = false),
    SUBJECT(mish(x), exact::gated(x, std::tanh(exact::softplus(x))), 5, 5, .signs_zero = false),
    SUBJECT(hard_sigmoid(x), std::clamp<Real>(x + 3, 0, 6) / 6, 1.5, 1.5),
    SUBJECT(hard_swish(x), exact::gated(x, std::clamp<Real>(x + 3, 0, 6) / 6), 3, 3, .signs_zero = false),
};

// clang-format off
/// The edges of the domains and of the kernels' ranges, and the functions' zeros.
constexpr auto landmarks = std::to_array<double>({
    0.5, 1, std::numbers::sqrt2, 2, 3, 8, 10, 40, 128, 1024, 0x1p20, 0x1p23, 0x1p52,
    88.7228, 89.4159, 103.97, 709.7827, 710.4758, 745.13,  // where exp and cosh leave the range
    pi_v<double> / 2, pi_v<double>, 252.898209, 45.553093477052,  // nearest to multiples of pi / 2
    2.4570247382208006, 2.7476826467274126, 3.1435808883499800, 3.9552942848585979,  // lgamma's zeros
    1.4616321449683623, 0.5040830082644554, 1.5734984731623905, 2.6107208684441447});  // digamma's

/// Where denser searches found a function's worst error in float.
constexpr auto hardest = std::to_array<float>({
    -9.98068523F, -6.78301191F, -6.07856464F, -5.88885403F, -4.1572938F, -3.22548914F, -1.29797006F,
    -0.829723597F, -0.495842814F, -0.300184697F, 0.0155342901F, 0.0312026404F, 0.0614028946F, 0.252190083F,
    0.35094294F, 0.37942782F, 0.500245988F, 0.59613806F, 0.699910343F, 0.707404017F, 0.998587847F,
    1.0076884F, 1.08036733F, 1.29797006F, 1.38945568F, 1.41282833F, 3.66269326F, 3.7442193F, 4.51284361F,
    51.0408859F, 74.3466492F});
// clang-format on

/// The special values and the landmarks, with their neighbours.
template <class T>
std::vector<T> edges() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> sizes{0, Limits::min(), Limits::max()};
  sizes.insert(sizes.end(), landmarks.begin(), landmarks.end());
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T edge : sizes) {
    for (const T near : {std::nextafter(edge, T(0)), edge, std::nextafter(edge, Limits::infinity())})
      values.insert(values.end(), {near, -near});
  }
  return values;
}

template <class T>
double ulps_off(T actual, Wider<T> exact, const Subject& subject) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(exact) || std::isnan(actual)) return std::isnan(exact) && std::isnan(actual) ? 0 : infinity;
  if (actual == 0 && rounded == 0 && subject.signs_zero && std::signbit(actual) != std::signbit(rounded))
    return infinity;
  if (std::isinf(rounded) || std::isinf(actual)) {
    if (actual == rounded) return 0;
    if (std::isinf(exact)) return infinity;
  }
  // An infinity lies one step past the largest number.
  const Wider<T> got =
      std::isinf(actual) ? std::ldexp(Wider<T>(actual > 0 ? 1 : -1), Limits::max_exponent) : actual;
  const Wider<T> floor = std::is_same_v<T, float> ? subject.float_floor : subject.double_floor;
  const int exponent =
      std::ilogb(std::clamp<Wider<T>>(std::max(std::abs(exact), floor), Limits::min(), Limits::max()));
  return static_cast<double>(std::ldexp(std::abs(got - exact), Limits::digits - 1 - exponent));
}

struct Worst {
  double ulps = 0, x = 0, y = 0;
};

template <class T>
void measure(const Subject& subject, const std::vector<T>& xs, const std::vector<T>& ys, Worst& worst) {
  const std::vector<T> results = subject.op(from_vector(xs), from_vector(ys)).template to_vector<T>();
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const Wider<T> exact =
        sizeof(T) == 4 ? subject.in_double(xs[i], ys[i]) : subject.in_long_double(xs[i], ys[i]);
    double error = ulps_off(results[i], exact, subject);
    if (subject.exponent != nullptr && xs[i] < 0) error /= std::clamp(-subject.exponent(xs[i]), 1.0, 1000.0);
    if (error > worst.ulps) worst = {error, xs[i], ys[i]};
  }
}

/// Every `stride`th bit pattern of float, or as many spread over double's; as many drawn evenly from where
/// the functions bend; as many at every order of distance from a landmark; and the edges, in all pairs for a
/// function of two arguments.
template <class T>
Worst sweep(const Subject& subject, std::uint64_t stride) {
  std::mt19937_64 engine(5);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> unit(-1, 1);
  std::vector<T> xs;
  std::vector<T> ys;
  for (const T y : subject.partner != nullptr ? edges<T>() : std::vector<T>{0}) {
    for (const T x : edges<T>()) xs.push_back(x);
    ys.resize(xs.size(), y);
  }
  xs.insert(xs.end(), hardest.begin(), hardest.end());
  Worst worst;
  constexpr std::array reaches{1.0, 4.0, 16.0, 110.0, 800.0};
  for (std::uint64_t bits = 0, turn = 0; bits >> 32 == 0; bits += stride, ++turn) {
    if constexpr (std::is_same_v<T, float>) {
      xs.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    } else {
      xs.push_back(std::bit_cast<double>(bits << 32 | engine() >> 32));
    }
    // Arithmetic turns a signalling NaN into a quiet one, for which pow and hypot have other rules.
    if (std::isnan(xs.back())) xs.back() = std::numeric_limits<T>::quiet_NaN();
    xs.push_back(static_cast<T>(unit(engine) * reaches[turn % reaches.size()] / (1 + unit(engine) / 64)));
    const double distance = std::exp2(-std::abs(unit(engine)) * std::numeric_limits<T>::digits);
    const double landmark = turn % 4 == 0 ? 1 : landmarks[engine() % landmarks.size()];
    const double offset = unit(engine) * distance;
    xs.push_back(static_cast<T>(std::copysign(landmark * (1 + offset), unit(engine))));
    while (ys.size() < xs.size())
      ys.push_back(subject.partner != nullptr ? static_cast<T>(subject.partner(xs[ys.size()], unit(engine)))
                                              : 0);
    if (xs.size() < 8192) continue;
    measure(subject, xs, ys, worst);
    xs.clear();
    ys.clear();
  }
  measure(subject, xs, ys, worst);
  return worst;
}

/// Long double's functions are slow, so double gets fewer arguments.
void check_bounds(std::uint64_t stride, bool print) {
  for (const Subject& subject : subjects) {
    const Worst narrow = sweep<float>(subject, stride);
    const Worst wide = sweep<double>(subject, 8 * stride + 1);
    CAPTURE(subject.text, narrow.x, narrow.y, wide.x, wide.y);
    CHECK(narrow.ulps <= subject.float_bound);
    CHECK(wide.ulps <= subject.double_bound);
    if (!print) continue;
    std::cout << std::fixed << std::setprecision(2) << "| `" << subject.text << "` | " << narrow.ulps << " | "
              << std::setprecision(1) << subject.float_bound << " | " << std::setprecision(2) << wide.ulps
              << " | " << std::setprecision(1) << subject.double_bound << " |\n";
  }
}

}  // namespace

TEST_CASE("every function keeps within its documented error", "[elementwise][kernels]") {
  check_bounds(500'009, false);
}

// The host stand-in computes with the C library, so there it tests the formulas alone.
TEST_CASE("every function keeps within its documented error on the GPU", "[.cuda]") {
  constexpr double allowance = 5;  // for CUDA's own functions, each of which may be a few ULP off
  const DeviceScope scope(Device::cuda());
  for (Subject subject : subjects) {
    // CUDA bounds only the absolute error of its lgamma between the negative poles.
    if (std::string_view(subject.text) == "lgamma(x)") subject.double_floor = 32;
    const Worst narrow = sweep<float>(subject, 4'000'037);
    const Worst wide = sweep<double>(subject, 16'000'057);
    CAPTURE(subject.text, narrow.x, narrow.y, wide.x, wide.y);
    CHECK(narrow.ulps <= subject.float_bound + (subject.float_bound < 1 ? 0 : allowance));
    CHECK(wide.ulps <= subject.double_bound + (subject.double_bound < 1 ? 0 : allowance));
  }
}

TEST_CASE("the table of errors is measured afresh", "[.accuracy]") {
  const char* stride = std::getenv("REEL_ACCURACY_STRIDE");
  check_bounds(stride != nullptr ? std::max(1ULL, std::stoull(stride)) : 2003, true);
}

TEST_CASE("a result does not depend on its position or its neighbours", "[elementwise][kernels]") {
  for (const DType dtype : {float32, float64}) {
    const Tensor x = sample({131}, dtype) * exp(sample({131}, dtype, 2) * 20);
    const Tensor y = sample({131}, dtype, 3) * 3;
    for (const Subject& subject : subjects) {
      std::vector<Tensor> one_by_one(x.size());
      for (int i = 0; i < x.size(); ++i) one_by_one[i] = subject.op(x(i), y(i));
      CAPTURE(subject.text, dtype);
      CHECK(same(subject.op(x, y), stack(one_by_one)));
    }
  }
}
