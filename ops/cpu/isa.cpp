// Choosing the instruction set at run time.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "lib/core/fail.hpp"
#include "ops/cpu/kernel_table.hpp"
#include "reel/runtime.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

extern "C" {
void reel_kernels_baseline(reel::cpu::KernelTable& table);
void reel_kernels_avx2(reel::cpu::KernelTable& table);
void reel_kernels_avx512(reel::cpu::KernelTable& table);
}

namespace reel {
namespace {

struct Variant {
  std::string name;
  void (*install)(cpu::KernelTable&);
};

#ifdef __x86_64__
/// Every processor with AVX2 does, but a virtual machine may hide it. Older Clangs have no builtin to ask.
bool converts_float16() {
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(1, &unused, &unused, &features, &unused) != 0 && (features & bit_F16C) != 0;
}
#endif

#if defined(__x86_64__) && defined(REEL_HAVE_AVX512)
/// Linux lends the tile registers only on request, as they make every signal's frame 8 KiB larger.
bool obtain_matrix_unit() {
  constexpr int request_permission = 0x1023;
  constexpr int tile_data = 18;
  constexpr unsigned amx_bf16_and_tiles = (1U << 22) | (1U << 24);
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) != 0 &&
         (features & amx_bf16_and_tiles) == amx_bf16_and_tiles &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}
#endif

/// From slowest to fastest. __builtin_cpu_supports also asks whether the OS saves the registers.
std::vector<Variant> runnable_variants([[maybe_unused]] bool tries_amx) {
  std::vector<Variant> variants{{"baseline", reel_kernels_baseline}};
#if defined(__aarch64__)
  variants.push_back({"neon", reel_kernels_baseline});  // every 64-bit Arm processor has it
#elif defined(__x86_64__)
  __builtin_cpu_init();
  if (!converts_float16()) return variants;
#ifdef REEL_HAVE_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    variants.push_back({"avx2", reel_kernels_avx2});
#endif
#ifdef REEL_HAVE_AVX512
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    variants.push_back({"avx512", reel_kernels_avx512});
    if (tries_amx && obtain_matrix_unit()) variants.push_back({"amx", reel_kernels_avx512});
  }
#endif
#endif
  return variants;
}

Variant choose_variant() {
  const char* asked = std::getenv("REEL_ISA");
  if (asked == nullptr || *asked == '\0') return runnable_variants(true).back();
  std::string names;
  for (const bool tries_amx : {false, true}) {
    names.clear();
    for (const Variant& variant : runnable_variants(tries_amx)) {
      if (variant.name == asked) return variant;
      names += (names.empty() ? "" : ", ") + variant.name;
    }
  }
  detail::fail<DeviceError>("REEL_ISA", "\"{}\" is not one that this build and processor can run: {}", asked,
                            names);
}

const Variant& chosen_variant() {
  static const auto* const variant = new Variant(choose_variant());
  return *variant;
}

}  // namespace

const cpu::KernelTable& cpu::kernel_table() {
  static const KernelTable table = [] {
    KernelTable filled{};
    chosen_variant().install(filled);
    if (chosen_variant().name != "amx") filled.split = nullptr;
    return filled;
  }();
  return table;
}

std::string active_isa() { return chosen_variant().name; }

std::vector<std::string> available_isas() {
  std::vector<std::string> names;
  for (const Variant& variant : runnable_variants(true)) names.push_back(variant.name);
  return names;
}

}  // namespace reel
