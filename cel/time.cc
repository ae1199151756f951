#include "cel/time.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <chrono>

#include "base/clock.h"
#include "base/rfc3339.h"
#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kSecondsADay = 86400;

// In seconds east of UTC, from "Z" or "-08:00".
std::optional<int> ZoneOffset(std::string_view zone) {
  static const LazyRE2 kOffset = {R"(([-+]?)([01]?\d|2[0-3]):([0-5]\d))"};
  if (zone == "Z" || zone == "z" || zone == "UTC") return 0;
  std::string sign;
  int hours = 0;
  int minutes = 0;
  if (!RE2::FullMatch(zone, *kOffset, &sign, &hours, &minutes)) return std::nullopt;
  return (sign == "-" ? -60 : 60) * (hours * 60 + minutes);
}

// ".25" for 250,000,000, and nothing for 0.
std::string FractionOfSecond(Wide nanoseconds) {
  const std::string digits = fmt::format(".{:09}", nanoseconds);
  return digits.substr(0, digits.find_last_not_of(".0") + 1);
}

Value TimestampAt(Instant instant) {
  return Value::Counted(Kind::kTimestamp, Wide{instant.seconds} * kBillion + instant.nanos);
}

Value ParseGoDuration(std::string_view text) {
  const Result<Duration> duration = ParseDuration(text);
  if (!duration.ok()) return Value::Failure("type conversion error from 'string' to 'google.protobuf.Duration'");
  return Value::Counted(Kind::kDuration, duration->count());
}

// In nanoseconds. 0 for a word that is no unit.
int64_t LengthOfUnit(std::string_view word) {
  struct Unit {
    std::string_view abbreviations;
    std::string_view stem;
    int64_t length;
  };
  constexpr Unit kUnits[] = {{"ns", "nano", 1},
                             {"us µs", "micro", 1000},
                             {"ms", "milli", 1'000'000},
                             {"s", "sec", kBillion},
                             {"m", "min", 60 * kBillion},
                             {"h hr", "hour", 3600 * kBillion},
                             {"d", "day", kSecondsADay * kBillion},
                             {"w wk", "week", 7 * kSecondsADay * kBillion}};
  for (const Unit& unit : kUnits) {
    if (word.starts_with(unit.stem) || Contains(Split(unit.abbreviations, ' '), word)) return unit.length;
  }
  return 0;
}

struct Civil {
  explicit Civil(int64_t seconds)
      : day(chrono::floor<chrono::days>(chrono::sys_seconds(chrono::seconds(seconds)))),
        date(day),
        time(chrono::sys_seconds(chrono::seconds(seconds)) - day) {}

  chrono::sys_days day;
  chrono::year_month_day date;
  chrono::hh_mm_ss<chrono::seconds> time;
};

// As in JavaScript, all but the year and getDate count from 0.
int64_t YearPart(const Civil& c) { return static_cast<int>(c.date.year()); }
int64_t MonthPart(const Civil& c) { return static_cast<unsigned>(c.date.month()) - 1; }
int64_t DatePart(const Civil& c) { return static_cast<unsigned>(c.date.day()); }
int64_t DayOfMonthPart(const Civil& c) { return DatePart(c) - 1; }
int64_t DayOfWeekPart(const Civil& c) { return chrono::weekday(c.day).c_encoding(); }
int64_t DayOfYearPart(const Civil& c) { return (c.day - chrono::sys_days(c.date.year() / 1 / 1)).count(); }
int64_t HoursPart(const Civil& c) { return c.time.hours().count(); }
int64_t MinutesPart(const Civil& c) { return c.time.minutes().count(); }
int64_t SecondsPart(const Civil& c) { return c.time.seconds().count(); }

template <int64_t (*kPart)(const Civil&)>
Value PartOfTimestamp(const Arguments& a) {
  const std::optional<int> offset = a.size() == 2 ? ZoneOffset(a.Scan(1)) : 0;
  if (!offset) return Value::Failure("named time zones are not implemented: give UTC or an offset such as -08:00");
  return Value::Int(kPart(Civil(WholeSeconds(a[0]) + *offset)));
}

Wide NanosecondsPart(const Value& timestamp) { return timestamp.count() - Wide{WholeSeconds(timestamp)} * kBillion; }

template <int64_t kUnit>
Value DurationIn(const Arguments& a) {
  return Value::Counted(Kind::kInt, a[0].count() / kUnit);
}

}  // namespace

Value ParseDate(std::string_view text) {
  const std::optional<Instant> midnight = ParseRfc3339(fmt::format("{}T00:00:00Z", text));
  return midnight ? TimestampAt(*midnight) : Value::Failure("invalid date");
}

// Unlike an object's timestamps, these may be in small letters, and their offsets end at 23:59.
Value ParseTimestamp(std::string_view text) {
  const std::string capitals = absl::AsciiStrToUpper(std::string(text));
  const std::optional<Instant> instant = ParseRfc3339(capitals);
  if (instant && (capitals.ends_with('Z') || ZoneOffset(text.substr(text.size() - 6)))) return TimestampAt(*instant);
  return Value::Failure("type conversion error from 'string' to 'google.protobuf.Timestamp'");
}

Value ParseSchemaDuration(std::string_view text) {
  static const LazyRE2 kTerm = {R"((\d+)\s*([A-Za-zµ]+))"};
  Value total = ParseGoDuration(text);
  if (!total.failed()) return total;
  re2::StringPiece rest = text;
  int64_t count = 0;
  std::string word;
  while (RE2::FindAndConsume(&rest, *kTerm, &count, &word)) {
    const int64_t length = LengthOfUnit(Lower(word));
    if (length == 0) continue;
    total = Value::Counted(Kind::kDuration, (total.failed() ? 0 : total.count()) + Wide{count} * length);
    if (total.failed()) break;
  }
  return total;
}

int64_t WholeSeconds(const Value& timestamp) {
  return static_cast<int64_t>(timestamp.count() / kBillion - (timestamp.count() % kBillion < 0 ? 1 : 0));
}

std::string DisplayTime(const Value& value) {
  if (value.kind() == Kind::kDuration) {
    const Wide length = value.count() < 0 ? -value.count() : value.count();
    return fmt::format("{}{}{}s", value.count() < 0 ? "-" : "", length / kBillion, FractionOfSecond(length % kBillion));
  }
  std::string text;
  AppendRfc3339(text, {WholeSeconds(value)}, 0);
  return text.insert(text.size() - 1, FractionOfSecond(NanosecondsPart(value)));
}

Library TimeLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  Library library = {
      {kFunction, "duration", {kString}, kDuration, [](A a) { return ParseGoDuration(a.Scan(0)); }},
      {kFunction, "timestamp", {kString}, kTimestamp, [](A a) { return ParseTimestamp(a.Scan(0)); }},
      {kFunction,
       "timestamp",
       {kInt},
       kTimestamp,
       [](A a) { return Value::Counted(kTimestamp, a[0].count() * kBillion); }},
      {kMethod, "getHours", {kDuration}, kInt, DurationIn<3600 * kBillion>},
      {kMethod, "getMinutes", {kDuration}, kInt, DurationIn<60 * kBillion>},
      {kMethod, "getSeconds", {kDuration}, kInt, DurationIn<kBillion>},
      {kMethod, "getMilliseconds", {kDuration}, kInt, DurationIn<1'000'000>},
  };
  const std::pair<std::string_view, Value (*)(A)> parts[] = {
      {"getFullYear", PartOfTimestamp<YearPart>},
      {"getMonth", PartOfTimestamp<MonthPart>},
      {"getDate", PartOfTimestamp<DatePart>},
      {"getDayOfMonth", PartOfTimestamp<DayOfMonthPart>},
      {"getDayOfWeek", PartOfTimestamp<DayOfWeekPart>},
      {"getDayOfYear", PartOfTimestamp<DayOfYearPart>},
      {"getHours", PartOfTimestamp<HoursPart>},
      {"getMinutes", PartOfTimestamp<MinutesPart>},
      {"getSeconds", PartOfTimestamp<SecondsPart>},
      {"getMilliseconds", [](A a) { return Value::Counted(kInt, NanosecondsPart(a[0]) / 1'000'000); }},
  };
  for (const auto& [name, call] : parts) {
    library.push_back({kMethod, name, {kTimestamp}, kInt, call});
    library.push_back({kMethod, name, {kTimestamp, kString}, kInt, call});
  }
  return library;
}

}  // namespace skiff::cel
