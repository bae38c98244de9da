#include "ops/linalg/lapack.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/parallel.hpp"
#include "lib/core/tensor_impl.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

/// Up to this length a provider's own threads gain little, so ours share out the batch.
constexpr std::int64_t longest_for_our_threads = 64;

template <class T>
const void* by_reference(const T& argument) {
  static_assert(std::is_pointer_v<T> || std::is_same_v<T, char> || std::is_same_v<T, std::int32_t>);
  if constexpr (std::is_pointer_v<T>) {
    return argument;
  } else {
    return &argument;
  }
}

template <std::size_t>
constexpr std::size_t one_letter = 1;

template <class... Passed>
void call_address(void* routine, Passed... passed) {
  reinterpret_cast<void (*)(Passed...)>(routine)(passed...);
}

/// Fortran takes everything by reference, and then the length of each string.
template <class... Arguments>
void call_fortran(void* routine, Arguments... arguments) {
  constexpr auto strings = (std::size_t{std::is_same_v<Arguments, char>} + ...);
  [&]<std::size_t... string>(std::index_sequence<string...>) {
    call_address(routine, by_reference(arguments)..., one_letter<string>...);
  }(std::make_index_sequence<strings>());
}

}  // namespace

void* Lapack::address(Routine routine) {
  static std::mutex one_caller;
  const Provider& library = provider(op_);
  if (!library.reentrant && !turn_.owns_lock()) turn_ = std::unique_lock(one_caller);
  return library.address(routine, dtype_);
}

template <class... Arguments>
int Lapack::call(Routine routine, Arguments... arguments) {
  Int status = 0;
  call_fortran(address(routine), arguments..., &status);
  if (status < 0) fail<LinalgError>(op_, "LAPACK refused its argument number {}", -status);
  return status;
}

Lapack::Int Lapack::narrow(std::int64_t size) const {
  if (size > std::numeric_limits<Int>::max()) {
    fail<ShapeError>(op_, "the matrix is too large: LAPACK's 32-bit sizes cannot count {} elements", size);
  }
  return static_cast<Int>(size);
}

int Lapack::with_workspace(Tensor& workspace, std::int64_t least, FunctionRef<int(void*, Int)> run) {
  if (!workspace.defined()) {
    narrow(least);
    std::array<float, 2> single{};
    std::array<double, 2> wide{};
    run(real_dtype(dtype_) == float32 ? static_cast<void*>(single.data()) : wide.data(), -1);
    // The answer comes as a floating number, which in float32 may have been rounded down.
    const double wanted = std::max<double>(std::ceil(std::nextafter(single[0], HUGE_VALF)), wide[0]);
    const auto size = static_cast<std::int64_t>(std::min<double>(wanted, std::numeric_limits<Int>::max()));
    workspace = new_tensor({std::max(size, least)}, dtype_, Device::cpu());
  }
  return run(impl(workspace).data, static_cast<Int>(workspace.size()));
}

void* Lapack::real_workspace(std::int64_t size) {
  if (!reals_.defined()) reals_ = new_tensor({narrow(size)}, real_dtype(dtype_), Device::cpu());
  return impl(reals_).data;
}

Lapack::Int* Lapack::integer_workspace(std::int64_t size) {
  integers_.resize(narrow(size));
  return integers_.data();
}

int Lapack::getrf(std::int64_t m, std::int64_t n, void* a, std::int32_t* pivots) {
  return call(Routine::getrf, narrow(m), narrow(n), a, narrow(m), pivots);
}

int Lapack::potrf(char triangle, std::int64_t n, void* a) {
  return call(Routine::potrf, triangle, narrow(n), a, narrow(n));
}

void Lapack::trsm(char side, char triangle, char transposition, char diagonal, std::int64_t m, std::int64_t n,
                  const void* a, void* b) {
  static constexpr std::array<float, 2> single_one{1, 0};
  static constexpr std::array<double, 2> wide_one{1, 0};
  const void* one =
      real_dtype(dtype_) == float32 ? static_cast<const void*>(single_one.data()) : wide_one.data();
  call_fortran(address(Routine::trsm), side, triangle, transposition, diagonal, narrow(m), narrow(n), one, a,
               narrow(side == 'L' ? m : n), b, narrow(m));
}

void Lapack::geqrf(std::int64_t m, std::int64_t n, void* a, void* scales) {
  with_workspace(workspace_, n, [&](void* work, Int size) {
    return call(Routine::geqrf, narrow(m), narrow(n), a, narrow(m), scales, work, size);
  });
}

void Lapack::orgqr(std::int64_t m, std::int64_t n, std::int64_t reflectors, void* a, const void* scales) {
  with_workspace(orgqr_workspace_, n, [&](void* work, Int size) {
    return call(Routine::orgqr, narrow(m), narrow(n), narrow(reflectors), a, narrow(m), scales, work, size);
  });
}

// The least workspaces here and below are at or above those that LAPACK documents. Working them out in 64
// bits also catches the sizes for which its own sums would overflow.
int Lapack::gesdd(char job, std::int64_t m, std::int64_t n, void* a, void* values, void* u, void* vh) {
  narrow(m * n);
  const std::int64_t k = std::min(m, n);
  const std::int64_t square = job == 'N' ? 0 : k * k;
  const auto run = [&](auto... workspaces) {
    return call(Routine::gesdd, job, narrow(m), narrow(n), a, narrow(m), values, u, narrow(m), vh,
                narrow(job == 'A' ? n : k), workspaces..., integer_workspace(8 * k));
  };
  if (!is_complex(dtype_)) return with_workspace(workspace_, 4 * square + 10 * k + std::max(m, n), run);
  void* reals = real_workspace(7 * k + (job == 'N' ? 0 : std::max(5 * square, 2 * m * n + 2 * square)));
  return with_workspace(workspace_, square + 3 * k + std::max(m, n),
                        [&](void* work, Int size) { return run(work, size, reals); });
}

int Lapack::syevd(char job, std::int64_t n, void* a, void* values) {
  const std::int64_t square = job == 'N' ? 0 : narrow(n * n);
  const auto run = [&](auto... workspaces) {
    return call(Routine::syevd, job, 'L', narrow(n), a, narrow(n), values, workspaces...,
                integer_workspace(3 + 5 * n), narrow(3 + 5 * n));
  };
  const std::int64_t reals = 1 + 6 * n + 2 * square;
  if (!is_complex(dtype_)) return with_workspace(workspace_, reals, run);
  return with_workspace(workspace_, 2 * n + square, [&](void* work, Int size) {
    return run(work, size, real_workspace(reals), narrow(reals));
  });
}

int Lapack::geev(char job, std::int64_t n, void* a, void* values, void* vectors) {
  const Int order = narrow(n);
  void* left_vectors = vectors;  // never touched
  return with_workspace(workspace_, 4 * n, [&](void* work, Int size) {
    if (is_complex(dtype_)) {
      return call(Routine::geev, 'N', job, order, a, order, values, left_vectors, order, vectors, order, work,
                  size, real_workspace(2 * n));
    }
    void* imaginary_parts = static_cast<std::byte*>(values) + n * itemsize(dtype_);
    return call(Routine::geev, 'N', job, order, a, order, values, imaginary_parts, left_vectors, order,
                vectors, order, work, size);
  });
}

std::optional<Failure> for_each_matrix(const Job& job, FunctionRef<int(Lapack&, std::int64_t)> work) {
  if (job.count == 0) return std::nullopt;
  const std::int64_t shorter = std::min(job.rows, job.columns);
  const std::int64_t longer = std::max(job.rows, job.columns);
  const std::int64_t overhead = job.uses_lapack ? 512 : 32;
  std::int64_t grain = grain_for(overhead + longer * shorter * std::min<std::int64_t>(shorter, 1024));
  if (job.uses_lapack) {
    const Provider& library = provider(job.op);
    if (!library.reentrant || (library.has_threads && longer > longest_for_our_threads)) grain = job.count;
  }
  std::mutex reporting;
  std::optional<Failure> first;
  parallel_for(job.count, grain, [&](std::int64_t begin, std::int64_t end) {
    Lapack lapack(job.op, job.dtype);
    for (std::int64_t index = begin; index < end; ++index) {
      const int status = work(lapack, index);
      if (status == 0) continue;
      const std::scoped_lock lock(reporting);
      if (!first || index < first->index) first = Failure{index, status};
      return;
    }
  });
  return first;
}

}  // namespace reel::linalg
