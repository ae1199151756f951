#include "apiserver/validation/cron.h"

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

struct CronField {
  int least;
  int most;
  std::string_view names;  // Of the values from the least on.
  std::string_view message;

  std::optional<int> Value(std::string_view text) const {
    const std::vector<std::string_view> known = Split(names, ' ');
    const auto named = std::ranges::find(known, Lower(text));
    if (named != known.end()) return least + static_cast<int>(named - known.begin());
    const std::optional<int> number = ParseInteger<int>(text);
    return number >= least && number <= most ? number : std::nullopt;
  }

  // "*", "5" or "1-5", and perhaps a step: "*/10".
  bool Accepts(std::string_view item) const {
    const auto [range, step] = Cut(item, '/');
    if (Contains(item, '/') && ParseInteger<int>(step).value_or(0) <= 0) return false;
    if (range == "*" || range == "?") return true;
    const auto [from, to] = Cut(range, '-');
    const std::optional<int> first = Value(from);
    return first && (!Contains(range, '-') || Value(to) >= first);
  }
};

constexpr std::array<CronField, 5> kCronFields = {{
    {0, 59, "", "the minute must be from 0 to 59"},
    {0, 23, "", "the hour must be from 0 to 23"},
    {1, 31, "", "the day of the month must be from 1 to 31"},
    {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec", "the month must be from 1 to 12, or a name"},
    {0, 6, "sun mon tue wed thu fri sat", "the day of the week must be from 0 to 6, or a name"},
}};

}  // namespace

std::string_view CheckCronSchedule(std::string_view schedule) {
  if (schedule.find("TZ") != std::string_view::npos)
    return "cannot use TZ or CRON_TZ in schedule, use timeZone field instead";
  if (schedule.starts_with('@')) {
    const auto [name, period] = Cut(schedule, ' ');
    const bool known =
        name == "@every"
            ? ParseDuration(period).ok()
            : Contains(Split("@yearly @annually @monthly @weekly @daily @midnight @hourly", ' '), schedule);
    return known ? "" : "unrecognized descriptor";
  }
  std::string spaced(schedule);
  std::ranges::replace(spaced, '\t', ' ');
  std::vector<std::string_view> fields = Split(spaced, ' ');
  std::erase(fields, "");
  if (fields.size() != kCronFields.size()) return "expected exactly 5 fields";
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto accepted = [&](std::string_view item) { return kCronFields[i].Accepts(item); };
    if (!std::ranges::all_of(Split(fields[i], ','), accepted)) return kCronFields[i].message;
  }
  return {};
}

}  // namespace skiff::apiserver
