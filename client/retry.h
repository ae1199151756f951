#pragma once

#include <chrono>
#include <functional>

#include "base/cancellation.h"
#include "base/fiber.h"
#include "base/result.h"

namespace skiff::client {

// What a client does about a 429 that says when to come back. The defaults are client-go's.
struct RetryPolicy {
  int max_retries = 10;
  // False gives up.
  std::function<bool(std::chrono::seconds)> wait = [](std::chrono::seconds pause) {
    return SleepUnlessCancelled(After(pause));
  };

  // The outcome of the last attempt. A request that was refused so has had no effect, whatever its verb.
  template <typename Attempt>
  auto Run(const Attempt& attempt) const {
    for (int retries = 0;; ++retries) {
      auto outcome = attempt();
      if (!outcome.Is(Reason::kTooManyRequests) || retries >= max_retries) return outcome;
      const int seconds = outcome.error().details.retry_after_seconds;
      if (seconds <= 0 || !wait(std::chrono::seconds(seconds))) return outcome;
    }
  }
};

}  // namespace skiff::client
