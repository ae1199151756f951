#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "base/fiber.h"

namespace skiff {

// A loop for work that takes long without waiting, and so would hold up all other fibers of its own. The system prefers
// ordinary threads to this one, which starts when it is first needed. Thread-safe.
class BackgroundLoop {
 public:
  // Runs `work` there as if it were a call: under the caller's cancellation, and throwing what it throws. It runs in
  // place if the caller is on a background loop already, or if there is no room for another fiber.
  void Run(const std::function<void()>& work);

  static bool IsCurrent();

 private:
  std::once_flag started_;
  std::optional<Loop> loop_;
};

}  // namespace skiff
