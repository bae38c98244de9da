// Each source file of a variant enters its kernels in the table.
#pragma once

#include "ops/cpu/kernel_table.hpp"

namespace reel::simd {

void install_conversions(cpu::KernelTable& table);
void install_maps(cpu::KernelTable& table);
void install_reductions(cpu::KernelTable& table);
void install_rows(cpu::KernelTable& table);
void install_sampling(cpu::KernelTable& table);
void install_products(cpu::KernelTable& table);
void install_amx(cpu::KernelTable& table);
void install_updates(cpu::KernelTable& table);
void install_windows(cpu::KernelTable& table);
void install_normalization(cpu::KernelTable& table);
void install_attention(cpu::KernelTable& table);
void install_recurrent(cpu::KernelTable& table);

}  // namespace reel::simd
