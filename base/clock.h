#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;

// The cluster's time, which timestamps and controller timers follow and a test can move. Network timeouts use
// Deadline instead. Thread-safe.
class Clock {
 public:
  // Runs with the system's clock, ahead of it by as much as it has been advanced.
  Clock() = default;
  // Stands at `start` until it is advanced.
  explicit Clock(Time start) : start_(start) {}

  bool manual() const { return start_.has_value(); }
  Time Now() const { return Base() + Duration(offset_.load()); }

  // Jumps forward to `time`. Does nothing if that has passed.
  void AdvanceTo(Time time);

 private:
  Time Base() const { return start_ ? *start_ : std::chrono::system_clock::now(); }

  const std::optional<Time> start_;
  std::atomic<Duration::rep> offset_ = 0;
};

// Durations as Go writes them: "1h30m", "1.5s", "-250ms", "0".
Result<Duration> ParseDuration(std::string_view text);
std::string FormatDuration(Duration duration);

// RFC 3339 in UTC, with this many digits of a second.
std::string FormatTime(Time time, int fraction_digits = 0);

}  // namespace skiff
