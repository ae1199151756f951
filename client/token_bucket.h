#pragma once

#include <algorithm>

#include "base/clock.h"

namespace skiff::client {

// Lets a burst through, and then one more in each interval.
class TokenBucket {
 public:
  bool Take(Time now, int burst, Duration interval) {
    const Time full_at = std::max(full_at_, now) + interval;
    if (full_at > now + burst * interval) return false;
    full_at_ = full_at;
    return true;
  }

 private:
  Time full_at_;
};

}  // namespace skiff::client
