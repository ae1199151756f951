#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skiff::api {

// A time in the years 0 to 9999, which is more than skiff::Time can hold.
struct Instant {
  int64_t seconds = 0;  // Since 1970.
  int32_t nanos = 0;

  bool in_range() const {
    return seconds >= -62167219200 && seconds <= 253402300799 && nanos >= 0 && nanos < 1'000'000'000;
  }
};

std::optional<Instant> ParseRfc3339(std::string_view text);
// In UTC, to the second or to the microsecond.
void AppendRfc3339(std::string& out, Instant instant, bool microseconds);

}  // namespace skiff::api
