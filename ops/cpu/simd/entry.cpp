#include "ops/cpu/simd/install.hpp"

/// The variant's one global symbol. Call it only once the processor is known to run this variant.
extern "C" void REEL_SIMD_ISA(reel::cpu::KernelTable& table) {
  reel::simd::install_conversions(table);
  reel::simd::install_maps(table);
  reel::simd::install_reductions(table);
  reel::simd::install_rows(table);
  reel::simd::install_sampling(table);
  reel::simd::install_products(table);
  reel::simd::install_updates(table);
  reel::simd::install_windows(table);
  reel::simd::install_normalization(table);
  reel::simd::install_attention(table);
  reel::simd::install_recurrent(table);
#ifdef __AVX512F__
  reel::simd::install_amx(table);
#endif
}
