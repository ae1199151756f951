#include "api/text/rfc3339.h"

#include <algorithm>
#include <chrono>

#include "base/text.h"

namespace skiff::api {
namespace {

// Whether the text starts as the pattern does, in which 0 stands for any digit.
bool StartsLikePattern(std::string_view text, std::string_view pattern) {
  return text.size() >= pattern.size() && std::equal(pattern.begin(), pattern.end(), text.begin(), [](char a, char b) {
           return a == '0' ? b >= '0' && b <= '9' : a == b;
         });
}

int TwoDigitsAt(std::string_view text, size_t at) { return (text[at] - '0') * 10 + text[at + 1] - '0'; }

std::optional<int> ZoneOffsetSeconds(std::string_view zone) {
  if (zone == "Z") return 0;
  if (zone.size() != 6 || !(StartsLikePattern(zone, "+00:00") || StartsLikePattern(zone, "-00:00"))) return {};
  if (TwoDigitsAt(zone, 1) > 24 || TwoDigitsAt(zone, 4) > 60) return {};
  return (TwoDigitsAt(zone, 1) * 3600 + TwoDigitsAt(zone, 4) * 60) * (zone[0] == '-' ? -1 : 1);
}

void WriteDigitsBefore(char* end, int64_t value, int count) {
  for (; count > 0; --count, value /= 10) *--end = static_cast<char>('0' + value % 10);
}

}  // namespace

std::optional<Instant> ParseRfc3339(std::string_view text) {
  constexpr std::string_view kPattern = "0000-00-00T00:00:00";
  if (!StartsLikePattern(text, kPattern)) return {};
  const std::chrono::year_month_day date = std::chrono::year(TwoDigitsAt(text, 0) * 100 + TwoDigitsAt(text, 2)) /
                                           TwoDigitsAt(text, 5) / TwoDigitsAt(text, 8);
  const int hour = TwoDigitsAt(text, 11);
  const int minute = TwoDigitsAt(text, 14);
  const int second = TwoDigitsAt(text, 17);
  if (!date.ok() || hour > 23 || minute > 59 || second > 59) return {};
  text.remove_prefix(kPattern.size());

  Instant instant;
  if (StartsLikePattern(text, ".0")) {
    text.remove_prefix(1);
    for (int weight = 100'000'000; StartsLikePattern(text, "0"); weight /= 10, text.remove_prefix(1)) {
      instant.nanos += (text[0] - '0') * weight;
    }
  }
  const std::optional<int> offset = ZoneOffsetSeconds(text);
  if (!offset) return {};
  const std::chrono::sys_seconds midnight = std::chrono::sys_days(date);
  instant.seconds = midnight.time_since_epoch().count() + (hour * 3600 + minute * 60 + second - *offset);
  return instant.in_range() ? std::optional(instant) : std::nullopt;
}

void AppendRfc3339(std::string& out, Instant instant, bool microseconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(instant.seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const int64_t second = (time - midnight).count();
  char text[] = "0000-00-00T00:00:00.000000";
  WriteDigitsBefore(text + 4, static_cast<int>(date.year()), 4);
  WriteDigitsBefore(text + 7, static_cast<unsigned>(date.month()), 2);
  WriteDigitsBefore(text + 10, static_cast<unsigned>(date.day()), 2);
  WriteDigitsBefore(text + 13, second / 3600, 2);
  WriteDigitsBefore(text + 16, second / 60 % 60, 2);
  WriteDigitsBefore(text + 19, second % 60, 2);
  if (microseconds) WriteDigitsBefore(text + 26, instant.nanos / 1000, 6);
  out.append(text, microseconds ? 26 : 19);
  out += 'Z';
}

}  // namespace skiff::api
