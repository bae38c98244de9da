// Gathering and scattering by indices.
#include <algorithm>

#include "lib/core/parallel.hpp"
#include "ops/cpu/indexing/kernels.hpp"

namespace reel::cpu {
namespace {

std::int64_t position_at(const TensorImpl& indices, std::int64_t i, std::int64_t length) {
  const std::int64_t index = indices.as<std::int64_t>()[i];
  return index < 0 ? index + length : index;
}

}  // namespace

void CpuIndexingKernels::gather(const TensorImpl& result, const TensorImpl& x,
                                const TensorImpl& indices) const {
  const std::int64_t length = x.shape[1];
  const std::int64_t inner = x.shape[2];
  visit_dtype(x.dtype, [&]<class T>() {
    parallel_for(result.size / inner, grain_for(inner + 8), [&](std::int64_t begin, std::int64_t end) {
      const T* table = x.as<T>() + begin / indices.size * length * inner;
      for (std::int64_t row = begin, i = begin % indices.size; row < end; ++row) {
        const T* from = table + position_at(indices, i, length) * inner;
        if (inner == 1) {
          result.as<T>()[row] = *from;
        } else {
          std::copy_n(from, inner, result.as<T>() + row * inner);
        }
        if (++i == indices.size) {
          i = 0;
          table += length * inner;
        }
      }
    });
  });
}

// Tasks take different columns, so each element is summed in the order of the indices.
void CpuIndexingKernels::scatter_add(const TensorImpl& result, const TensorImpl& values,
                                     const TensorImpl& indices) const {
  constexpr std::int64_t band = 256;
  const std::int64_t length = result.shape[1];
  const std::int64_t inner = result.shape[2];
  const std::int64_t bands = divide_up(inner, band);
  visit_dtype(result.dtype, [&]<class T>() {
    if constexpr (std::is_floating_point_v<T> || ComplexElement<T>) {
      parallel_for(result.shape[0] * bands, grain_for(indices.size * std::min(inner, band)),
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t item = begin; item < end; ++item) {
                       const std::int64_t left = item % bands * band;
                       for (std::int64_t i = 0; i < indices.size; ++i) {
                         T* to = result.as<T>() +
                                 (item / bands * length + position_at(indices, i, length)) * inner + left;
                         const T* from = values.as<T>() + (item / bands * indices.size + i) * inner + left;
                         for (std::int64_t j = 0; j < std::min(band, inner - left); ++j) to[j] += from[j];
                       }
                     }
                   });
    }
  });
}

}  // namespace reel::cpu
