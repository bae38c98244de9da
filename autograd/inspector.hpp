// Observers other than tapes. An Inspector also sees a backward pass as the derivatives of forward ops.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "autograd/records.hpp"
#include "lib/core/function_ref.hpp"
#include "lib/core/observer.hpp"

namespace reel::detail {

/// The use of one record's derivative.
struct BackwardStep {
  const Records& records;
  const Record& record;
  /// By slot, the sums so far.
  std::span<const Tensor> gradients;
};

class Inspector : public Observer {
 public:
  /// Calls `proceed` once. The ops of the derivative come to on_call() meanwhile.
  virtual void on_derivative(const BackwardStep& step, FunctionRef<void()> proceed) = 0;
};

/// This thread's observers of one class that have not finished, in the order of attachment.
template <class Kind>
PooledVector<std::shared_ptr<Kind>> attached() {
  PooledVector<std::shared_ptr<Kind>> found;
  for (const Attachment& attachment : this_thread().observers) {
    if (attachment.observer->finished() || attachment.observer->is_tape()) continue;
    if (auto observer = std::dynamic_pointer_cast<Kind>(attachment.observer))
      found.push_back(std::move(observer));
  }
  return found;
}

/// Shows this thread's ops to an observer, until the end of the scope.
class Observing {
 public:
  explicit Observing(const std::shared_ptr<Observer>& observer) : observer_(observer) { attach(observer); }
  Observing(const Observing&) = delete;
  Observing& operator=(const Observing&) = delete;
  ~Observing() { detach(*observer_); }

 private:
  std::shared_ptr<Observer> observer_;
};

/// Hides this thread's ops from every observer, until the end of the scope.
class Unobserved {
 public:
  Unobserved() : hidden_(std::exchange(this_thread().observers, {})) {}
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved() { this_thread().observers = std::move(hidden_); }

 private:
  std::vector<Attachment> hidden_;
};

}  // namespace reel::detail
