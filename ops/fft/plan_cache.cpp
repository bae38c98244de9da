// Keeping the latest plans.
#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

#include "ops/fft/plan.hpp"
#include "reel/error.hpp"

namespace reel::fourier {
namespace {

constexpr std::size_t most_plans = 32;
constexpr std::size_t most_bytes = std::size_t{256} << 20;

struct Key {
  std::int64_t length;
  bool of_pairs;
  std::size_t precision;

  bool operator==(const Key&) const = default;
};

class PlanCache {
 public:
  /// Never destroyed, so that a transform may run while the process exits.
  static PlanCache& instance() {
    static auto* const cache = new PlanCache;
    return *cache;
  }

  std::shared_ptr<const void> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return nullptr;
    std::rotate(found, found + 1, entries_.end());
    return entries_.back().plan;
  }

  void add(const Key& key, std::shared_ptr<const void> plan, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes > most_bytes || std::ranges::find(entries_, key, &Entry::key) != entries_.end()) return;
    entries_.push_back({key, std::move(plan), bytes});
    bytes_ += bytes;
    while (entries_.size() > most_plans || bytes_ > most_bytes) {
      bytes_ -= entries_.front().bytes;
      entries_.erase(entries_.begin());
    }
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const void> plan;
    std::size_t bytes;
  };

  PlanCache() {
    // A child of fork() must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { mutex_.unlock(); };
    pthread_atfork([] { mutex_.lock(); }, unlock, unlock);
  }

  static inline std::mutex mutex_;
  /// The latest used is last.
  std::vector<Entry> entries_;
  std::size_t bytes_ = 0;
};

/// Near enough: each list of stages has about as many twiddles as its length.
template <class T>
std::size_t bytes_of(const Plan<T>& plan) {
  const std::size_t entries = plan.whole.length + plan.down.length * (1 + panel_width<T>)+plan.along.length +
                              plan.panel_twiddles.size() + plan.chirp.size() + plan.filter.size() +
                              plan.pair_twiddles.size();
  return entries * sizeof(Complex<T>);
}

}  // namespace

template <class T>
std::shared_ptr<const Plan<T>> plan_for(std::int64_t length, bool of_pairs) {
  const Key key{length, of_pairs, sizeof(T)};
  PlanCache& cache = PlanCache::instance();
  if (auto found = cache.find(key)) return std::static_pointer_cast<const Plan<T>>(std::move(found));
  try {
    // Outside the lock: two threads may both make it, but none waits for another's.
    auto plan = std::make_shared<const Plan<T>>(make_plan<T>(length, of_pairs));
    cache.add(key, plan, bytes_of(*plan));
    return plan;
  } catch (const std::bad_alloc&) {
    throw MemoryError("cannot allocate the transform's tables");
  }
}

template std::shared_ptr<const Plan<float>> plan_for(std::int64_t, bool);
template std::shared_ptr<const Plan<double>> plan_for(std::int64_t, bool);

}  // namespace reel::fourier
