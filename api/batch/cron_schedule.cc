#include "api/batch/cron_schedule.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// Marks a field that was written as "*", which for the two kinds of day differs from listing every value.
constexpr uint64_t kCronStar = uint64_t{1} << 63;

bool HasCronValue(uint64_t field, int64_t value) { return (field >> value & 1) != 0; }

struct CronField {
  int least;
  int most;
  std::string_view names;  // Of the values from the least on.
  std::string_view message;

  std::optional<int> Value(std::string_view text) const {
    const std::vector<std::string_view> known = Split(names, ' ');
    const auto named = std::ranges::find(known, Lower(text));
    if (named != known.end()) return least + static_cast<int>(named - known.begin());
    const std::optional<int> number = ParseInteger<int>(text.substr(text.starts_with('+') ? 1 : 0));
    return number >= least && number <= most ? number : std::nullopt;
  }

  // "*", "5" or "1-5", and perhaps a step: "*/10". "5/10" runs on to the end.
  std::optional<uint64_t> Item(std::string_view item) const {
    const auto [range, step_text] = Cut(item, '/');
    const bool stepped = Contains(item, '/');
    const int64_t step = stepped ? ParseInteger<int>(step_text).value_or(0) : 1;
    const auto [from, to] = Cut(range, '-');
    const bool star = from == "*" || from == "?";  // Kubernetes overlooks the end of "*-5".
    const std::optional<int> first = star ? least : Value(from);
    const std::optional<int> last = !star && Contains(range, '-') ? Value(to) : star || stepped ? most : first;
    if (step <= 0 || !first || !last || *last < *first) return std::nullopt;
    uint64_t bits = star && step == 1 ? kCronStar : 0;
    for (int64_t value = *first; value <= *last; value += step) bits |= uint64_t{1} << value;
    return bits;
  }
};

constexpr std::array<CronField, 5> kCronFields = {{
    {0, 59, "", "the minute must be from 0 to 59"},
    {0, 23, "", "the hour must be from 0 to 23"},
    {1, 31, "", "the day of the month must be from 1 to 31"},
    {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec", "the month must be from 1 to 12, or a name"},
    {0, 6, "sun mon tue wed thu fri sat", "the day of the week must be from 0 to 6, or a name"},
}};

constexpr std::pair<std::string_view, std::string_view> kCronDescriptors[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"}, {"@weekly", "0 0 * * 0"},
    {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@hourly", "0 * * * *"},
};

}  // namespace

std::string_view CheckCronSchedule(std::string_view schedule) { return CronSchedule().Read(schedule); }

Result<CronSchedule> CronSchedule::Parse(std::string_view text, TimeZone zone) {
  CronSchedule schedule;
  schedule.zone_ = zone;
  const std::string_view mistake = schedule.Read(text);
  if (!mistake.empty()) return Fail(Reason::kInvalid, "{}", mistake);
  return schedule;
}

std::string_view CronSchedule::Read(std::string_view text) {
  if (text.find("TZ") != std::string_view::npos)
    return "cannot use TZ or CRON_TZ in schedule, use timeZone field instead";
  if (!text.starts_with('@')) return ReadFields(text);
  for (const auto& [descriptor, fields] : kCronDescriptors) {
    if (text == descriptor) return ReadFields(fields);
  }
  const auto [name, argument] = Cut(text, ' ');
  const Result<Duration> period = ParseDuration(argument);
  if (name != "@every" || !period.ok()) return "unrecognized descriptor";
  every_ = std::max(std::chrono::floor<std::chrono::seconds>(*period), std::chrono::seconds(1));
  return {};
}

std::string_view CronSchedule::ReadFields(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
  std::vector<std::string_view> fields = Split(spaced, ' ');
  std::erase(fields, "");
  if (fields.size() != kCronFields.size()) return "expected exactly 5 fields";
  const std::array values = {&minutes_, &hours_, &days_, &months_, &weekdays_};
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const std::string_view item : Split(fields[i], ',')) {
      const std::optional<uint64_t> bits = item.empty() ? 0 : kCronFields[i].Item(item);
      if (!bits) return kCronFields[i].message;
      *values[i] |= *bits;
    }
    if (*values[i] == 0) return kCronFields[i].message;
  }
  return {};
}

// Where both kinds of day are restricted, either will do: "0 0 13 * 5" is every 13th and every Friday.
bool CronSchedule::NamesDay(std::chrono::sys_days day) const {
  const std::chrono::year_month_day date(day);
  if (!HasCronValue(months_, static_cast<unsigned>(date.month()))) return false;
  const bool of_month = HasCronValue(days_, static_cast<unsigned>(date.day()));
  const bool of_week = HasCronValue(weekdays_, std::chrono::weekday(day).c_encoding());
  return ((days_ | weekdays_) & kCronStar) != 0 ? of_month && of_week : of_month || of_week;
}

std::optional<CronSchedule::Seconds> CronSchedule::FirstOnTheClock(Seconds from, Seconds end) const {
  using std::chrono::floor;
  for (Seconds time = std::chrono::ceil<std::chrono::minutes>(from); time < end;) {
    const std::chrono::sys_days day = floor<std::chrono::days>(time);
    const std::chrono::hh_mm_ss of_day(time - day);
    if (!NamesDay(day)) {
      time = day + std::chrono::days(1);
    } else if (!HasCronValue(hours_, of_day.hours().count())) {
      time = floor<std::chrono::hours>(time) + std::chrono::hours(1);
    } else if (!HasCronValue(minutes_, of_day.minutes().count())) {
      time += std::chrono::minutes(1);
    } else {
      return time;
    }
  }
  return std::nullopt;
}

std::optional<CronSchedule::Seconds> CronSchedule::Next(Seconds after) const {
  if (every_) return after + *every_;
  // The 29th of February can be eight years away.
  const Seconds horizon = after + std::chrono::years(9);
  for (Seconds from = after + std::chrono::seconds(1); from < horizon;) {
    const TimeZone::Period period = zone_.PeriodAt(from);
    const Seconds end = std::min(period.end, horizon);
    if (const auto shown = FirstOnTheClock(from + period.offset, end + period.offset)) return *shown - period.offset;
    from = end;
  }
  return std::nullopt;
}

std::optional<CronSchedule::Seconds> CronSchedule::Latest(Seconds after, Seconds until) const {
  const auto next_in_range = [&](Seconds time) {
    const std::optional<Seconds> next = Next(time);
    return next <= until ? next : std::nullopt;
  };
  std::optional<Seconds> latest = next_in_range(after);
  if (!latest) return std::nullopt;
  if (every_) return until - (until - after) % *every_;
  // Each round halves the span between a time of the schedule and `until`, after which there is none.
  while (const std::optional<Seconds> following = next_in_range(*latest)) {
    const Seconds middle = *following + (until - *following) / 2;
    const std::optional<Seconds> later = next_in_range(middle);
    latest = later.value_or(*following);
    if (!later) until = middle;
  }
  return latest;
}

}  // namespace skiff::api
