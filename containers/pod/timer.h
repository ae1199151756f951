#pragma once

#include "base/clock.h"
#include "base/fiber.h"

namespace skiff::containers {

// The time that probes, back-off and grace periods keep. Containers are real, so it is real time whatever the cluster's
// clock does, except in tests.
class Timer {
 public:
  virtual ~Timer() = default;

  virtual Deadline Now() const { return skiff::After({}); }
  // As the engine's timestamps count it.
  virtual Time WallTime() const { return std::chrono::system_clock::now(); }
  // As Signal::Wait.
  virtual bool Wait(Signal& signal, Deadline deadline) { return signal.Wait(deadline); }

  Deadline After(Duration delay) const { return Now() + delay; }
};

inline Timer& RealTimer() {
  static Timer timer;
  return timer;
}

}  // namespace skiff::containers
