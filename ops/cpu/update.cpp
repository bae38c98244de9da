// Optimizer updates. Every path ends in one kernel, in which an element's result depends on it alone.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "lib/core/kernels/updates.hpp"
#include "lib/core/parallel.hpp"
#include "ops/cpu/cache_sizes.hpp"
#include "ops/cpu/cpu_backend.hpp"
#include "ops/cpu/loop_plan.hpp"
#include "ops/functors/update_rules.hpp"

namespace reel::cpu {
namespace {

using functor::Reach;
using functor::UpdateRule;

/// How many elements are widened, gathered or filled in at a time.
constexpr std::int64_t block = 512;

std::int64_t real_count(const TensorImpl& tensor) {
  return is_complex(tensor.dtype) ? 2 * tensor.size : tensor.size;
}

/// One update, computed in `T`. The weight and the gradient are stored as `Stored`. Offsets count real
/// numbers.
template <class T, class Stored>
class Pass {
 public:
  Pass(const UpdateRule& rule, Operands after, Operands before, const TensorImpl& gradient)
      : rule_(rule), after_(after), before_(before), gradient_(gradient.as<Stored>()) {}

  void dense() const {
    parallel_for(real_count(*after_[0]), grain_for(4), [&](std::int64_t begin, std::int64_t end) {
      update(begin, end - begin, gradient_ + begin);
    });
  }

  void sparse(std::span<const std::int64_t> rows) const {
    const std::int64_t width = real_count(*after_[0]) / after_[0]->shape[0];
    if (rule_.reach != Reach::listed_rows) {
      parallel_for(real_count(*after_[0]), grain_for(4),
                   [&](std::int64_t begin, std::int64_t end) { every_row(rows, width, begin, end); });
      return;
    }
    // A row costs its cache misses, however narrow it is.
    const std::int64_t grain = grain_for(4) * width / (width + 8);
    parallel_for(std::ssize(rows) * width, grain, [&](std::int64_t begin, std::int64_t end) {
      if (width < narrow) {
        for (std::int64_t at = begin; at < end; at += block)
          narrow_rows(rows, width, at, std::min(block, end - at));
      } else {
        wide_rows(rows, width, begin, end);
      }
    });
  }

 private:
  static constexpr bool widens = !std::is_same_v<T, Stored>;
  /// Narrower rows are gathered, so that the vectors are full.
  static constexpr std::int64_t narrow = 32;

  Stored* weight() const { return after_[0]->template as<Stored>(); }
  T* slot(std::size_t i) const { return after_[i]->template as<T>(); }

  /// Runs the kernel. `run` has the slots' pointers; 16-bit numbers go through float32 a block at a time.
  void compute(UpdateRun<T> run, Stored* new_weight, const Stored* old_weight, const Stored* g) const {
    if constexpr (widens) {
      const DType dtype = after_[0]->dtype;
      std::array<T, block> wide_weight;
      std::array<T, block> wide_g;
      run_copier(float32, dtype)(wide_weight.data(), 1, old_weight, 1, run.count);
      run_copier(float32, dtype)(wide_g.data(), 1, g, 1, run.count);
      run.before[0] = run.after[0] = wide_weight.data();
      run.gradient = wide_g.data();
      kernel_(rule_, run);
      run_copier(dtype, float32)(new_weight, 1, wide_weight.data(), 1, run.count);
    } else {
      run.after[0] = new_weight;
      run.before[0] = old_weight;
      run.gradient = g;
      kernel_(rule_, run);
    }
  }

  /// Updates adjacent elements. The new weights go to `diverted` instead, if it is given.
  void update(std::int64_t start, std::int64_t count, const Stored* g, Stored* diverted = nullptr) const {
    Stored* new_weight = diverted != nullptr ? diverted : weight() + start;
    const std::int64_t most = widens ? block : count;
    for (std::int64_t done = 0; done < count; done += most) {
      UpdateRun<T> run{.count = std::min(most, count - done)};
      for (std::size_t i = 1; i < after_.size(); ++i) {
        run.after[i] = slot(i) + start + done;
        run.before[i] = before_[i]->template as<T>() + start + done;
      }
      compute(run, new_weight + done, before_[0]->template as<Stored>() + start + done, g + done);
    }
  }

  /// Elements `begin` to `end` of the whole table, with zeros for the gradient of the unlisted rows.
  void every_row(std::span<const std::int64_t> rows, std::int64_t width, std::int64_t begin,
                 std::int64_t end) const {
    std::array<Stored, block> g;
    std::array<Stored, block> new_weight;
    std::int64_t first = std::ranges::lower_bound(rows, begin / width) - rows.begin();
    for (std::int64_t at = begin; at < end; at += block) {
      const std::int64_t count = std::min(block, end - at);
      while (first < std::ssize(rows) && (rows[first] + 1) * width <= at) ++first;
      const auto for_each_listed = [&](const auto& visit) {
        for (std::int64_t i = first; i < std::ssize(rows) && rows[i] * width < at + count; ++i) {
          const std::int64_t start = rows[i] * width;
          const std::int64_t from = std::max(start, at);
          visit(from - at, std::min(start + width, at + count) - from,
                gradient_ + i * width + (from - start));
        }
      };
      g.fill({});
      for_each_listed([&](std::int64_t offset, std::int64_t length, const Stored* given) {
        std::copy_n(given, length, g.data() + offset);
      });
      if (rule_.reach == Reach::all_rows) {
        update(at, count, g.data());
        continue;
      }
      update(at, count, g.data(), new_weight.data());
      for_each_listed([&](std::int64_t offset, std::int64_t length, const Stored* /*given*/) {
        std::copy_n(new_weight.data() + offset, length, weight() + at + offset);
      });
    }
  }

  /// Elements `begin` to `end` of the gradient.
  void wide_rows(std::span<const std::int64_t> rows, std::int64_t width, std::int64_t begin,
                 std::int64_t end) const {
    constexpr std::int64_t rows_ahead = 4;
    constexpr auto line = static_cast<std::int64_t>(cache_line_bytes / sizeof(T));
    const std::int64_t head = std::min(width, 8 * line);  // the processor fetches the rest of a row itself
    for (std::int64_t i = begin / width; i * width < end; ++i) {
      if (i + rows_ahead < std::ssize(rows)) {
        for (std::int64_t column = 0; column < head; column += line) {
          const std::int64_t at = rows[i + rows_ahead] * width + column;
          __builtin_prefetch(weight() + at, 1);
          for (std::size_t k = 1; k < after_.size(); ++k) __builtin_prefetch(slot(k) + at, 1);
        }
      }
      const std::int64_t from = std::max(begin, i * width);
      update(rows[i] * width + (from - i * width), std::min(end, (i + 1) * width) - from, gradient_ + from);
    }
  }

  /// At most a block of the gradient's elements.
  void narrow_rows(std::span<const std::int64_t> rows, std::int64_t width, std::int64_t begin,
                   std::int64_t count) const {
    std::array<std::int64_t, block> offsets;
    for (std::int64_t j = 0, i = begin / width, column = begin % width; j < count; ++j) {
      offsets[j] = rows[i] * width + column;
      if (++column == width) {
        column = 0;
        ++i;
      }
    }
    const auto gather = [&](auto& to, const auto* from) {
      const std::int64_t ahead = 16 * width;
      for (std::int64_t j = 0; j < count; ++j) {
        __builtin_prefetch(from + offsets[std::min(j + ahead, count - 1)], 1);
        to[j] = from[offsets[j]];
      }
    };
    const auto scatter = [&](auto* to, const auto& from) {
      for (std::int64_t j = 0; j < count; ++j) to[offsets[j]] = from[j];
    };

    std::array<Stored, block> weights;
    std::array<std::array<T, block>, UpdateRun<T>::most_slots> slots;
    UpdateRun<T> run{.count = count};
    gather(weights, weight());
    for (std::size_t i = 1; i < after_.size(); ++i) {
      gather(slots[i - 1], slot(i));
      run.before[i] = run.after[i] = slots[i - 1].data();
    }
    compute(run, weights.data(), weights.data(), gradient_ + begin);
    scatter(weight(), weights);
    for (std::size_t i = 1; i < after_.size(); ++i) scatter(slot(i), slots[i - 1]);
  }

  const UpdateRule& rule_;
  Operands after_, before_;
  const Stored* gradient_;
  void (*kernel_)(const UpdateRule&, const UpdateRun<T>&) = kernels<T>().update;
};

template <class T, class Stored>
void run_pass(const UpdateRule& rule, const VariableUpdate& update) {
  const Pass<T, Stored> pass(rule, update.after, update.before, *update.gradient);
  if (update.rows == nullptr) {
    pass.dense();
  } else {
    pass.sparse(std::span(update.rows->as<const std::int64_t>(), update.rows->size));
  }
}

class CpuUpdateKernels final : public UpdateKernels {
 public:
  void apply(const UpdateRule& rule, std::span<const VariableUpdate> updates) const override {
    for (const VariableUpdate& update : updates) {
      const DType dtype = update.gradient->dtype;
      if (is_half(dtype)) {
        run_pass<float, std::uint16_t>(rule, update);
      } else {
        visit_float(real_dtype(dtype), [&]<class T>() { run_pass<T, T>(rule, update); });
      }
    }
  }
};

}  // namespace

const UpdateKernels& CpuBackend::updates() {
  static const auto* const kernels = new CpuUpdateKernels;  // never destroyed, like the back end
  return *kernels;
}

}  // namespace reel::cpu
