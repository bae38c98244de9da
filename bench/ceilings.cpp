// The processor's limits: ceilings THREADS [BYTES]. For each number of seconds on the standard input, it
// prints the milliseconds that 10^9 float32 operations take, or with BYTES, that reading and writing 10^9
// bytes takes in a copy between buffers of that size together.
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <iostream>
#include <new>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Returns how many operations it did.
template <class Vector>
[[gnu::always_inline]] inline double multiply_and_add() {
  constexpr int turns = 20000;
  const volatile float unknown = 0.5F;
  const Vector half = Vector{} + unknown;
  // More than the processor can have under way at once.
  std::array<Vector, 12> sums;
  for (Vector& sum : sums) sum = Vector{} + unknown;
  for (int turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * half + half;
  }
  Vector total{};
#pragma GCC unroll 12
  for (const Vector& sum : sums) total += sum;
  [[maybe_unused]] const volatile Vector kept = total;
  return 2.0 * turns * sizeof sums / sizeof(float);
}

using Floats4 = float __attribute__((vector_size(16)));
#ifdef __x86_64__
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));
[[gnu::target("avx512f")]] double with_avx512() { return multiply_and_add<Floats16>(); }
[[gnu::target("avx2,fma")]] double with_avx2() { return multiply_and_add<Floats8>(); }
#endif

double compute() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return with_avx512();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2();
#endif
  return multiply_and_add<Floats4>();
}

/// As reel's large tensors are. It lasts until the process ends.
char* in_huge_pages(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<char*>(std::memset(memory, 1, bytes));
}

/// The sum of the threads' own rates, so that a slow core holds up no other.
double rate_of(int count, double seconds, const std::function<double(int)>& work) {
  std::atomic<double> total = 0;
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      const auto start = Clock::now();
      double done = 0;
      while (Clock::now() - start < Seconds(seconds)) done += work(index);
      total += done / Seconds(Clock::now() - start).count();
    });
  }
  for (std::thread& thread : threads) thread.join();
  return total;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int threads = std::stoi(arguments.at(0));
  const std::size_t share = arguments.size() > 1 ? std::stoull(arguments[1]) / 2 / threads : 0;
  char* const memory = share == 0 ? nullptr : in_huge_pages(2 * share * threads);
  const auto work = [&](int index) {
    if (share == 0) return compute();
    char* from = memory + 2 * share * index;
    std::memcpy(from + share, from, share);
    return 2 * static_cast<double>(share);
  };
  for (double seconds = 0; std::cin >> seconds;)
    std::cout << 1e12 / rate_of(threads, seconds, work) << '\n' << std::flush;
} catch (const std::exception&) {
  std::cerr << "usage: ceilings THREADS [BYTES]\n";
  return 1;
}
