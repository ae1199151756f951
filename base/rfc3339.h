#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skiff {

// A time in the years 0 to 9999, which is more than Time can hold.
struct Instant {
  int64_t seconds = 0;  // Since 1970.
  int32_t nanos = 0;

  bool in_range() const {
    return seconds >= -62167219200 && seconds <= 253402300799 && nanos >= 0 && nanos < 1'000'000'000;
  }
};

// As Go reads it: "2024-02-29T12:00:00.5+01:00", in capitals and without leap seconds.
std::optional<Instant> ParseRfc3339(std::string_view text);
// In UTC, with this many digits of a second: nine at most.
void AppendRfc3339(std::string& out, Instant instant, int fraction_digits);

}  // namespace skiff
