#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include "base/cancellation.h"
#include "base/fiber.h"

namespace skiff::controllers {

// A condition variable for the fibers of one loop.
class ConditionVariable {
 public:
  // False if the deadline, or the caller's cancellation, comes before `holds` does.
  template <typename Condition>
  bool Until(const Condition& holds, Deadline deadline = kNever) {
    while (!holds()) {
      if (!Wait(deadline)) return holds();
    }
    return true;
  }

  // False once the deadline has passed, or the caller's work is cancelled.
  bool Wait(Deadline deadline = kNever) {
    if (deadline != kNever && std::chrono::steady_clock::now() >= deadline) return false;
    Signal signal;
    const CancellationHook hook([&signal] { signal.Notify(); });
    waiting_.push_back(&signal);
    const bool woken = signal.Wait(deadline);
    std::erase(waiting_, &signal);
    return woken && !Cancelled();
  }

  void WakeAll() {
    for (Signal* signal : std::exchange(waiting_, {})) signal->Notify();
  }

 private:
  std::vector<Signal*> waiting_;
};

}  // namespace skiff::controllers
