// This variant's vector type. What differs between instruction sets and xsimd versions is here.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <xsimd/xsimd.hpp>

/// Before a short loop of constant length, so that the arrays it indexes stay in registers.
#define REEL_UNROLLED _Pragma("GCC unroll 16")

namespace reel::simd {

/// The compiler's flags select the architecture.
template <class T>
using Vector = xsimd::batch<T>;

template <class T>
using Mask = xsimd::batch_bool<T>;

template <class T>
inline constexpr std::int64_t lanes = Vector<T>::size;

/// The elements of a cache line.
template <class T>
inline constexpr std::int64_t line = 64 / sizeof(T);

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int register_count = 32;
#else
inline constexpr int register_count = 16;
#endif

template <class T>
inline Vector<T> load(const T* from) {
  return Vector<T>::load_unaligned(from);
}

template <class T>
inline void store(T* to, Vector<T> values) {
  values.store_unaligned(to);
}

#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool has_fused_multiply_add = true;
#else
inline constexpr bool has_fused_multiply_add = false;
#endif

/// Rounds once where the processor can. xsimd 8.1 has no fused form for AVX-512 or for NEON's float.
template <class T>
inline Vector<T> multiply_add(Vector<T> a, Vector<T> b, Vector<T> c) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, float>) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#elif defined(__aarch64__)
  if constexpr (std::is_same_v<T, float>) {
    return vfmaq_f32(c, a, b);
  } else {
    return vfmaq_f64(c, a, b);
  }
#else
  return xsimd::fma(a, b, c);
#endif
}

/// On NEON, xsimd 8.1 only estimates a float's quotient and root. Never write `/` between vectors.
template <class T>
inline Vector<T> divide(Vector<T> a, Vector<T> b) {
#if defined(__aarch64__)
  if constexpr (std::is_same_v<T, float>) return vdivq_f32(a, b);
#endif
  return a / b;
}

template <class T>
inline Vector<T> sqrt(Vector<T> x) {
#if defined(__aarch64__)
  if constexpr (std::is_same_v<T, float>) return vsqrtq_f32(x);
#endif
  return xsimd::sqrt(x);
}

/// With AVX-512, xsimd 8.1 subtracts from 0, which gets the sign of a zero wrong.
template <class T>
inline Vector<T> negate(Vector<T> x) {
  return x ^ Vector<T>(-T(0));
}

/// The same bits. xsimd's own bitwise_cast changed its signature.
template <class To, class From>
inline Vector<To> reinterpret(Vector<From> values) {
  typename Vector<To>::register_type bits;
  const typename Vector<From>::register_type source = values;
  std::memcpy(&bits, &source, sizeof bits);
  return bits;
}

/// The lanes of a vector of floats, as doubles.
struct Halves {
  Vector<double> low, high;
};

inline Halves widen(Vector<float> x) {
#if defined(__AVX512F__)
  return {_mm512_cvtps_pd(_mm512_castps512_ps256(x)), _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1))};
#elif defined(__AVX__)
  return {_mm256_cvtps_pd(_mm256_castps256_ps128(x)), _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1))};
#elif defined(__aarch64__)
  return {vcvt_f64_f32(vget_low_f32(x)), vcvt_high_f64_f32(x)};
#else
  return {_mm_cvtps_pd(x), _mm_cvtps_pd(_mm_movehl_ps(x, x))};
#endif
}

inline Vector<float> narrow(Vector<double> low, Vector<double> high) {
#if defined(__AVX512F__)
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
#elif defined(__AVX__)
  return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm256_cvtpd_ps(low)), _mm256_cvtpd_ps(high), 1);
#elif defined(__aarch64__)
  return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
#else
  return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
#endif
}

/// One bit for each lane. xsimd 8.1 has no such function.
template <class T>
inline unsigned lane_bits(Mask<T> mask) {
#if defined(__AVX512F__)
  return mask.data;
#elif defined(__AVX__)
  if constexpr (std::is_same_v<T, float>) {
    return _mm256_movemask_ps(mask);
  } else {
    return _mm256_movemask_pd(mask);
  }
#elif defined(__aarch64__)
  if constexpr (std::is_same_v<T, float>) {
    return vaddvq_u32(vandq_u32(mask, uint32x4_t{1, 2, 4, 8}));
  } else {
    return vaddvq_u64(vandq_u64(mask, uint64x2_t{1, 2}));
  }
#else
  if constexpr (std::is_same_v<T, float>) {
    return _mm_movemask_ps(mask);
  } else {
    return _mm_movemask_pd(mask);
  }
#endif
}

#if defined(__AVX2__) && !defined(__AVX512F__)
inline __m256i first_bytes_mask(std::int64_t bytes) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(bytes)),
                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}
#endif

#if defined(__AVX2__)
inline constexpr bool has_masked_loads = true;
#else
inline constexpr bool has_masked_loads = false;
#endif

/// Reads only `count` elements, fewer than a vector holds; the other lanes are `rest`.
template <class T>
inline Vector<T> load_first(const T* from, std::int64_t count, T rest = 0) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, float>) {
    return _mm512_mask_loadu_ps(Vector<T>(rest), static_cast<__mmask16>((1U << count) - 1), from);
  } else {
    return _mm512_mask_loadu_pd(Vector<T>(rest), static_cast<__mmask8>((1U << count) - 1), from);
  }
#elif defined(__AVX2__)
  const __m256i mask = first_bytes_mask(count * static_cast<std::int64_t>(sizeof(T)));
  if constexpr (std::is_same_v<T, float>) {
    return _mm256_blendv_ps(Vector<T>(rest), _mm256_maskload_ps(from, mask), _mm256_castsi256_ps(mask));
  } else {
    return _mm256_blendv_pd(Vector<T>(rest), _mm256_maskload_pd(from, mask), _mm256_castsi256_pd(mask));
  }
#else
  std::array<T, lanes<T>> padded;
  for (std::int64_t lane = 0; lane < lanes<T>; ++lane) padded[lane] = lane < count ? from[lane] : rest;
  return load(padded.data());
#endif
}

template <class T>
inline std::array<T, lanes<T>> to_array(Vector<T> values) {
  std::array<T, lanes<T>> elements;
  store(elements.data(), values);
  return elements;
}

template <class T>
inline Mask<T> first_lanes(std::int64_t count) {
  static constexpr std::array<T, 16> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers.data()) < Vector<T>(static_cast<T>(count));
}

/// Writes only `count` elements, fewer than a vector holds. AVX2's masked store is slow on AMD processors.
template <class T>
inline void store_first(T* to, Vector<T> values, std::int64_t count) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, float>) {
    _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << count) - 1), values);
  } else {
    _mm512_mask_storeu_pd(to, static_cast<__mmask8>((1U << count) - 1), values);
  }
#else
  const std::array<T, lanes<T>> elements = to_array(values);
  std::int64_t done = 0;
#pragma GCC unroll 4
  for (std::int64_t piece = lanes<T> / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to + done, elements.data() + done, piece * sizeof(T));
    done += piece;
  }
#endif
}

#if defined(__SSE2__)
inline constexpr bool has_streaming_stores = true;

/// Writes past the caches, without first reading the line. `to` is aligned, and `end_streaming` must follow
/// before another thread reads it.
template <class T>
inline void store_streaming(T* to, Vector<T> values) {
#if defined(__AVX512F__)
  _mm512_stream_ps(reinterpret_cast<float*>(to), reinterpret<float>(values));
#elif defined(__AVX__)
  _mm256_stream_ps(reinterpret_cast<float*>(to), reinterpret<float>(values));
#else
  _mm_stream_ps(reinterpret_cast<float*>(to), reinterpret<float>(values));
#endif
}

inline void end_streaming() { _mm_sfence(); }
#else
inline constexpr bool has_streaming_stores = false;

template <class T>
inline void store_streaming(T* to, Vector<T> values) {
  store(to, values);
}

inline void end_streaming() {}
#endif

/// Access to one vector's worth of a run of elements, at its start or at its ragged end.
struct WholeVector {
  template <class T>
  Vector<T> load(const T* from, T /*rest*/ = 0) const {
    return simd::load(from);
  }
  template <class T>
  void store(T* to, Vector<T> values) const {
    simd::store(to, values);
  }
  template <class T>
  Vector<T> keep(Vector<T> values) const {
    return values;
  }
};

struct PartialVector {
  std::int64_t count;

  template <class T>
  Vector<T> load(const T* from, T rest = 0) const {
    return load_first(from, count, rest);
  }
  template <class T>
  void store(T* to, Vector<T> values) const {
    store_first(to, values, count);
  }
  /// With zeros beyond the run's end.
  template <class T>
  Vector<T> keep(Vector<T> values) const {
    return xsimd::select(first_lanes<T>(count), values, Vector<T>(0));
  }
};

/// Calls `step(offset, access)` for each vector of `count` elements. The tail runs the same arithmetic,
/// so that a result does not depend on its position.
template <class T, class Step>
[[gnu::always_inline]] inline void for_each_vector(std::int64_t count, const Step& step) {
  std::int64_t at = 0;
  for (; at + lanes<T> <= count; at += lanes<T>) step(at, WholeVector{});
  if (at < count) step(at, PartialVector{count - at});
}

}  // namespace reel::simd
