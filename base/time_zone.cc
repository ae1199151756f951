#include "base/time_zone.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace skiff {
namespace {

bool IsPartOfZoneName(std::string_view part) {
  constexpr size_t kMaxLength = 14;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || Contains(std::string_view("._+-"), c); };
  return !part.empty() && part.size() <= kMaxLength && part != "." && part != ".." && !part.starts_with('-') &&
         std::ranges::all_of(part, allowed);
}

absl::Time ToAbseilTime(std::chrono::sys_seconds time) {
  return absl::FromUnixSeconds(time.time_since_epoch().count());
}

}  // namespace

Result<TimeZone> TimeZone::Load(std::string_view name) {
  // The library would open any path that it is given.
  constexpr size_t kMaxParts = 4;
  const std::vector<std::string_view> parts = Split(name, '/');
  if (parts.empty() || parts.size() > kMaxParts || !std::ranges::all_of(parts, IsPartOfZoneName) ||
      EqualIgnoringCase(name, "Local")) {
    return Fail(Reason::kInvalid, "must name a zone of the IANA database, such as Europe/Berlin");
  }
  TimeZone loaded;
  if (!absl::LoadTimeZone(std::string(name), &loaded.zone_))
    return Fail(Reason::kInvalid, "unknown time zone {}: it is not among this system's tzdata files", name);
  return loaded;
}

TimeZone::Period TimeZone::PeriodAt(std::chrono::sys_seconds time) const {
  Period period{std::chrono::seconds(zone_.At(ToAbseilTime(time)).offset), std::chrono::sys_seconds::max()};
  absl::TimeZone::CivilTransition change;
  if (zone_.NextTransition(ToAbseilTime(time), &change))
    period.end = std::chrono::sys_seconds(std::chrono::seconds(change.from - absl::CivilSecond(1970))) - period.offset;
  return period;
}

std::string TimeZone::Format(std::chrono::sys_seconds time) const {
  const bool as_utc = zone_.At(ToAbseilTime(time)).offset == 0;
  return absl::FormatTime(as_utc ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%Ez", ToAbseilTime(time), zone_);
}

}  // namespace skiff
