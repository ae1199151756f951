#include "base/rfc3339.h"

#include <absl/time/time.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>

#include "base/re2_view.h"
#include "base/text.h"

namespace skiff {
namespace {

void WriteDigitsBefore(char* end, int64_t value, int count) {
  for (; count > 0; --count, value /= 10) *--end = static_cast<char>('0' + value % 10);
}

}  // namespace

std::optional<Instant> ParseRfc3339(std::string_view text) {
  // Abseil alone would take spaces, short fields and "infinite-future", and refuse Go's offsets of up to 24:60.
  static const LazyRE2 kShape = {R"((\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d+)?)(?:Z|([-+])(\d\d):(\d\d)))"};
  std::string local, sign, hours, minutes;
  absl::Time time;
  if (!RE2::FullMatch(Re2View(text), *kShape, &local, &sign, &hours, &minutes) || hours > "24" || minutes > "60" ||
      !absl::ParseTime("%Y-%m-%dT%H:%M:%E*S", local, &time, nullptr)) {
    return {};
  }
  if (!sign.empty()) time -= absl::Minutes(*ParseInteger(hours) * 60 + *ParseInteger(minutes)) * (sign == "-" ? -1 : 1);
  const timespec parts = absl::ToTimespec(time);
  const Instant instant = {parts.tv_sec, static_cast<int32_t>(parts.tv_nsec)};
  return instant.in_range() ? std::optional(instant) : std::nullopt;
}

// By hand, since absl::FormatTime takes 6,900 instructions to this one's 320 (callgrind). That would add 15% to the
// server's instructions for a get of skiff-bench's pod, and 27% for a list.
void AppendRfc3339(std::string& out, Instant instant, int fraction_digits) {
  const std::chrono::sys_seconds time{std::chrono::seconds(instant.seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const int64_t second = (time - midnight).count();
  char text[] = "0000-00-00T00:00:00.000000000";
  WriteDigitsBefore(text + 4, static_cast<int>(date.year()), 4);
  WriteDigitsBefore(text + 7, static_cast<unsigned>(date.month()), 2);
  WriteDigitsBefore(text + 10, static_cast<unsigned>(date.day()), 2);
  WriteDigitsBefore(text + 13, second / 3600, 2);
  WriteDigitsBefore(text + 16, second / 60 % 60, 2);
  WriteDigitsBefore(text + 19, second % 60, 2);
  if (fraction_digits > 0) WriteDigitsBefore(text + 29, instant.nanos, 9);
  out.append(text, fraction_digits > 0 ? 20 + std::min(fraction_digits, 9) : 19);
  out += 'Z';
}

}  // namespace skiff
