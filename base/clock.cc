#include "base/clock.h"

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include "base/rfc3339.h"

namespace skiff {
void Clock::AdvanceTo(Time time) {
  const Duration::rep wanted = (time - Base()).count();
  Duration::rep offset = offset_.load();
  while (offset < wanted && !offset_.compare_exchange_weak(offset, wanted)) {
  }
}

Result<Duration> ParseDuration(std::string_view text) {
  // Leaves room to add any duration to any present-day Time.
  constexpr absl::Duration kMaxDuration = absl::Hours(24 * 365 * 100);
  absl::Duration duration;
  if (!absl::ParseDuration(absl::StrReplaceAll({text.data(), text.size()}, {{"µs", "us"}}), &duration)) {
    return Fail(Reason::kBadRequest, "{:?} is not a duration such as 90s or 1h30m (units: ns, us, ms, s, m, h)", text);
  }
  if (absl::AbsDuration(duration) > kMaxDuration)
    return Fail(Reason::kBadRequest, "{:?} is longer than 100 years", text);
  return absl::ToChronoNanoseconds(duration);
}

// Kubernetes' messages say "back-off 5m0s", where absl::FormatDuration would say "5m".
std::string FormatDuration(Duration duration) {
  using namespace std::chrono_literals;
  if (duration < 0s) return "-" + FormatDuration(-duration);
  const auto in = [](Duration part, Duration unit) { return std::chrono::duration<double>(part) / unit; };
  if (duration > 0s && duration < 1us) return fmt::format("{}ns", duration / 1ns);  // In ms, it may need an exponent.
  if (duration > 0s && duration < 1s) return fmt::format("{:g}ms", in(duration, 1ms));
  std::string text;
  if (duration >= 1h) text += fmt::format("{}h", duration / 1h);
  if (duration >= 1min) text += fmt::format("{}m", duration % 1h / 1min);
  return text + fmt::format("{:g}s", in(std::chrono::floor<std::chrono::milliseconds>(duration % 1min), 1s));
}

std::string FormatTime(Time time, int fraction_digits) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  std::string text;
  AppendRfc3339(text, {second.time_since_epoch().count(), static_cast<int32_t>((time - second).count())},
                fraction_digits);
  return text;
}

}  // namespace skiff
