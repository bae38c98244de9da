// Runs of 16-bit floats to and from float32.
#include <cstdint>
#include <type_traits>

#include "lib/core/element.hpp"
#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/vector.hpp"

namespace reel::simd {
namespace {

using detail::BFloat16, detail::Float16;

template <class Half>
void widen_run(float* __restrict to, const void* __restrict given, std::int64_t count) {
  const auto* from = static_cast<const Half*>(given);
  std::int64_t at = 0;
#ifdef __F16C__
  // Unlike the plain loop, this makes a signalling NaN quiet.
  for (; std::is_same_v<Half, Float16> && at + 8 <= count; at += 8)
    _mm256_storeu_ps(to + at, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at))));
#endif
  for (; at < count; ++at) to[at] = from[at].widen();
}

template <class Half>
void narrow_run(void* __restrict given, const float* __restrict from, std::int64_t count) {
  auto* to = static_cast<Half*>(given);
  std::int64_t at = 0;
#ifdef __F16C__
  for (; std::is_same_v<Half, Float16> && at + 8 <= count; at += 8) {
    // A NaN keeps only its sign, as in the plain loop.
    const __m256 values = _mm256_loadu_ps(from + at);
    const __m256 is_nan = _mm256_cmp_ps(values, values, _CMP_UNORD_Q);
    const __m256 payload = _mm256_and_ps(is_nan, _mm256_castsi256_ps(_mm256_set1_epi32(0x3fffff)));
    const __m256 quiet = _mm256_and_ps(is_nan, _mm256_castsi256_ps(_mm256_set1_epi32(0x400000)));
    _mm_storeu_si128(
        reinterpret_cast<__m128i*>(to + at),
        _mm256_cvtps_ph(_mm256_or_ps(_mm256_andnot_ps(payload, values), quiet), _MM_FROUND_TO_NEAREST_INT));
  }
#endif
  for (; at < count; ++at) to[at] = Half::from(from[at]);
}

}  // namespace

void install_conversions(cpu::KernelTable& table) {
  table.of_float16 = {widen_run<Float16>, narrow_run<Float16>};
  table.of_bfloat16 = {widen_run<BFloat16>, narrow_run<BFloat16>};
}

}  // namespace reel::simd
