#include "base/clock.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace skiff {
namespace {

using namespace std::chrono_literals;

constexpr std::pair<std::string_view, Duration> kUnits[] = {{"ns", 1ns}, {"us", 1us}, {"µs", 1us}, {"ms", 1ms},
                                                            {"s", 1s},   {"m", 1min}, {"h", 1h}};

// Leaves room to add any duration to any present-day Time.
constexpr Duration kMaxDuration = 24h * 365 * 100;

constexpr std::string_view kNumberCharacters = "0123456789.";

std::string_view TakePrefix(std::string_view& text, size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

}  // namespace

void Clock::AdvanceTo(Time time) {
  const Duration::rep wanted = (time - Base()).count();
  Duration::rep offset = offset_.load();
  while (offset < wanted && !offset_.compare_exchange_weak(offset, wanted)) {
  }
}

Result<Duration> ParseDuration(std::string_view text) {
  const auto malformed = [text] {
    return Fail(Reason::kBadRequest, "{:?} is not a duration such as 90s or 1h30m (units: ns, us, ms, s, m, h)", text);
  };
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  if (rest == "0") return Duration::zero();
  if (rest.empty()) return malformed();

  long double total = 0;
  while (!rest.empty()) {
    const std::string_view number = TakePrefix(rest, rest.find_first_not_of(kNumberCharacters));
    const std::string_view name = TakePrefix(rest, rest.find_first_of(kNumberCharacters));
    double count = 0;
    const auto [end, failure] = std::from_chars(number.begin(), number.end(), count);
    const auto* unit = std::ranges::find(kUnits, name, &std::pair<std::string_view, Duration>::first);
    if (failure != std::errc() || end != number.end() || unit == std::end(kUnits)) return malformed();
    total += static_cast<long double>(count) * unit->second.count();
  }
  if (total > kMaxDuration.count()) return Fail(Reason::kBadRequest, "{:?} is longer than 100 years", text);
  return Duration(std::llround(negative ? -total : total));
}

std::string FormatDuration(Duration duration) {
  if (duration < 0s) return "-" + FormatDuration(-duration);
  const auto in = [](Duration part, Duration unit) { return std::chrono::duration<double>(part) / unit; };
  if (duration > 0s && duration < 1s) return fmt::format("{:g}ms", in(duration, 1ms));
  std::string text;
  if (duration >= 1h) text += fmt::format("{}h", duration / 1h);
  if (duration >= 1min) text += fmt::format("{}m", duration % 1h / 1min);
  return text + fmt::format("{:g}s", in(std::chrono::floor<std::chrono::milliseconds>(duration % 1min), 1s));
}

std::string FormatTime(Time time, int fraction_digits) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss of_day(time - midnight);
  std::string text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                                 of_day.hours().count(), of_day.minutes().count(), of_day.seconds().count());
  if (fraction_digits > 0) text += fmt::format(".{:09}", of_day.subseconds().count()).substr(0, fraction_digits + 1);
  return text + 'Z';
}

}  // namespace skiff
