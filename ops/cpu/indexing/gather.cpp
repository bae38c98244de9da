// Gathering and scattering: one walk over the picked elements and a plain tensor, in either direction.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "lib/core/parallel.hpp"
#include "ops/cpu/indexing/kernels.hpp"
#include "ops/cpu/loop_plan.hpp"
#include "reel/runtime.hpp"

namespace reel::cpu {
namespace {

/// `count` rows of `width` elements, with one position for each row. Steps are in elements.
struct Strip {
  void* picked = nullptr;
  void* plain = nullptr;
  const std::int64_t* positions = nullptr;
  std::int64_t count = 1, picked_row = 0, plain_row = 0, positions_row = 0;
  std::int64_t width = 1, picked_column = 0, plain_column = 0;
  std::int64_t step = 0;
  /// Of rows wider than 1, only those whose position falls to this owner are visited.
  std::uint64_t owner = 0, owners = 1;
  /// Whether rows are adjacent elements of a table that is too large for the nearer caches.
  bool prefetches = false;

  bool owns(std::int64_t position) const { return ((mixed(position) >> 32) * owners >> 32) == owner; }
};

using StripKernel = void (*)(Strip strip);

struct Read {
  template <class T>
  static void apply(const T& picked, T& plain) {
    plain = picked;
  }
};

struct Write {
  template <class T>
  static void apply(T& picked, const T& plain) {
    picked = plain;
  }
};

struct Exchange {
  static void apply(std::int64_t& picked, std::int64_t& plain) { std::swap(picked, plain); }
};

template <class Functor>
struct Combine {
  template <class T, class Value>
  static void apply(T& picked, const Value& plain) {
    picked = Functor::apply(picked, static_cast<T>(plain));
  }
};

template <class Action, class T, class Value>
void walk_row(T* __restrict picked, Value* __restrict plain, const Strip& s) {
  if (s.picked_column == 1 && s.plain_column == 0) {
    for (std::int64_t j = 0; j < s.width; ++j) Action::apply(picked[j], *plain);
  } else if (s.picked_column != 1 || s.plain_column != 1) {
    for (std::int64_t j = 0; j < s.width; ++j)
      Action::apply(picked[j * s.picked_column], plain[j * s.plain_column]);
  } else if constexpr (std::is_same_v<Action, Read>) {
    std::memcpy(plain, picked, s.width * sizeof(T));
  } else {
    for (std::int64_t j = 0; j < s.width; ++j) Action::apply(picked[j], plain[j]);
  }
}

/// The processor fetches the rest of a long row itself.
template <class T>
void prefetch_row(const T* row, std::int64_t width) {
  constexpr auto line = static_cast<std::int64_t>(64 / sizeof(T));
  const std::int64_t last = std::min(width, 4 * line) - 1;
  for (std::int64_t j = 0; j < last; j += line) __builtin_prefetch(row + j);
  __builtin_prefetch(row + last);
}

template <class Action, class T, class Value = T>
void walk(const Strip s) {
  auto* picked = static_cast<T*>(s.picked);
  auto* plain = static_cast<Value*>(s.plain);
  if (s.width == 1) {
    for (std::int64_t i = 0; i < s.count; ++i)
      Action::apply(picked[i * s.picked_row + s.positions[i * s.positions_row] * s.step],
                    plain[i * s.plain_row]);
    return;
  }
  for (std::int64_t i = 0; i < s.count; ++i) {
    if constexpr (std::is_same_v<Action, Read>) {
      constexpr std::int64_t rows_ahead = 16;
      if (const std::int64_t later = i + rows_ahead; s.prefetches && later < s.count)
        prefetch_row(picked + later * s.picked_row + s.positions[later * s.positions_row] * s.step, s.width);
    }
    const std::int64_t position = s.positions[i * s.positions_row];
    if (s.owns(position))
      walk_row<Action>(picked + i * s.picked_row + position * s.step, plain + i * s.plain_row, s);
  }
}

template <class Action>
StripKernel moving_kernel(DType dtype) {
  switch (itemsize(dtype)) {
    case 1: return walk<Action, std::array<std::byte, 1>>;
    case 2: return walk<Action, std::array<std::byte, 2>>;
    case 4: return walk<Action, std::array<std::byte, 4>>;
    case 8: return walk<Action, std::array<std::byte, 8>>;
    default: return walk<Action, std::array<std::byte, 16>>;
  }
}

template <class Functor>
StripKernel combining_kernel(DType dtype) {
  return visit_dtype(dtype, []<class T>() -> StripKernel {
    if constexpr (HalfElement<T> || (ComplexElement<T> && !in_domain(complex64, Functor::domain))) {
      return nullptr;
    } else {
      return walk<Combine<Functor>, T>;
    }
  });
}

StripKernel scatter_kernel(ScatterKind kind, DType target, DType values) {
  using Add = Combine<functor::Add>;
  if (target != values) {
    return target == float64 ? walk<Add, double, float>
                             : walk<Add, std::complex<double>, std::complex<float>>;
  }
  switch (kind) {
    case ScatterKind::set: return moving_kernel<Write>(target);
    case ScatterKind::add: return combining_kernel<functor::Add>(target);
    case ScatterKind::multiply: return combining_kernel<functor::Multiply>(target);
    case ScatterKind::min: return combining_kernel<functor::Minimum>(target);
    case ScatterKind::max: return combining_kernel<functor::Maximum>(target);
    default: return walk<Exchange, std::int64_t>;
  }
}

/// The picked elements in row-major order, as rows that each have one position.
class Walk {
 public:
  /// `order` has the view's shape and row-major strides; its elements are not read.
  Walk(StripKernel kernel, const TensorImpl& order, const Picked& picked, const TensorImpl& plain)
      : kernel_(kernel),
        picked_(picked),
        plain_(plain),
        plan_(order, std::array{&picked.view, &plain, &picked.positions}),
        rows_(order.size) {
    // A longer row stays in the plan, where threads can share it.
    constexpr std::int64_t longest_row = 4096;
    model_.step = picked.step;
    if (plan_.strides[0][in_positions] != 0) return;
    model_.picked_column = plan_.strides[0][in_picked];
    model_.plain_column = plan_.strides[0][in_plain];
    if (plan_.ndim == 1 || plan_.lengths[0] > longest_row) {
      runs_are_rows_ = true;
      return;
    }
    model_.width = plan_.lengths[0];
    constexpr std::int64_t cached_bytes = 1 << 20;
    const TensorImpl& table = picked.view.root();
    model_.prefetches = model_.picked_column == 1 &&
                        table.size * static_cast<std::int64_t>(itemsize(table.dtype)) > cached_bytes;
    rows_ /= model_.width;
    --plan_.ndim;
    std::copy_n(plan_.lengths.begin() + 1, plan_.ndim, plan_.lengths.begin());
    std::copy_n(plan_.strides.begin() + 1, plan_.ndim, plan_.strides.begin());
  }

  void in_any_order() const {
    parallel_for(rows_, grain_for(model_.width + 1),
                 [&](std::int64_t begin, std::int64_t end) { visit(plan_, begin, end, {}, model_); });
  }

  /// Each picked element falls to one task, which visits it in order; so the tasks may follow the thread
  /// count.
  void in_order() const {
    const std::int64_t size = rows_ * model_.width;
    std::size_t axis = plan_.ndim;
    while (axis > 0 && plan_.strides[axis - 1][in_picked] == 0) --axis;
    if (size > task_elements && axis > 0) {
      split_along(axis - 1);
    } else if (size > task_elements && model_.width >= 16) {
      split_by_position(std::min<std::int64_t>(num_threads(), divide_up(size, task_elements)));
    } else {
      visit(plan_, 0, rows_, {}, model_);
    }
  }

 private:
  static constexpr std::size_t in_picked = 1, in_plain = 2, in_positions = 3;

  void split_along(std::size_t axis) const {
    constexpr std::int64_t shortest_band = 256;  // so that tasks seldom share a cache line
    const std::int64_t rows_each = rows_ / plan_.lengths[axis];
    std::int64_t within = model_.width;
    for (std::size_t inner = 0; inner < axis; ++inner) within *= plan_.lengths[inner];
    const std::int64_t grain =
        std::max(grain_for(rows_each * model_.width), divide_up(shortest_band, within));
    parallel_for(plan_.lengths[axis], grain, [&](std::int64_t begin, std::int64_t end) {
      LoopPlan part = plan_;
      part.lengths[axis] = end - begin;
      LoopPlan::Offsets start = plan_.strides[axis];
      for (std::int64_t& offset : start) offset *= begin;
      visit(part, 0, rows_each * (end - begin), start, model_);
    });
  }

  void split_by_position(std::int64_t tasks) const {
    run_tasks(tasks, [&](std::int64_t task) {
      Strip share = model_;
      share.owner = task;
      share.owners = tasks;
      visit(plan_, 0, rows_, {}, share);
    });
  }

  void visit(const LoopPlan& plan, std::int64_t begin, std::int64_t end, const LoopPlan::Offsets& start,
             Strip strip) const {
    strip.picked_row = plan.strides[0][in_picked];
    strip.plain_row = plan.strides[0][in_plain];
    strip.positions_row = plan.strides[0][in_positions];
    plan.for_each_run(begin, end, [&](const LoopPlan::Offsets& at, std::int64_t count) {
      strip.picked = element_at(picked_.view, start[in_picked] + at[in_picked]);
      strip.plain = element_at(plain_, start[in_plain] + at[in_plain]);
      strip.positions = picked_.positions.as<std::int64_t>() + start[in_positions] + at[in_positions];
      (runs_are_rows_ ? strip.width : strip.count) = count;
      kernel_(strip);
    });
  }

  StripKernel kernel_;
  const Picked& picked_;
  const TensorImpl& plain_;
  LoopPlan plan_;
  std::int64_t rows_;
  Strip model_;
  bool runs_are_rows_ = false;
};

}  // namespace

void CpuIndexingKernels::gather(const TensorImpl& result, const Picked& from) const {
  Walk(moving_kernel<Read>(result.dtype), result, from, result).in_any_order();
}

void CpuIndexingKernels::scatter(ScatterKind kind, const Picked& to, const TensorImpl& values) const {
  TensorImpl order;
  order.size = to.view.size;
  order.shape = to.view.shape;
  order.strides = contiguous_strides(to.view.shape);
  Walk(scatter_kernel(kind, to.view.dtype, values.dtype), order, to, values).in_order();
}

}  // namespace reel::cpu
