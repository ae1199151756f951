#include "cel/time.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <re2/re2.h>

#include <charconv>
#include <chrono>
#include <limits>

#include "base/re2_view.h"
#include "base/rfc3339.h"
#include "base/text.h"
#include "base/time_zone.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kSecondsADay = 86400;

// In seconds east of UTC, from such as "-08:00". Kubernetes sets no bounds on either number.
std::optional<int32_t> FixedOffset(std::string_view zone) {
  static const LazyRE2 kOffset = {R"(([-+]?)(\d{1,5}):(\d{1,5}))"};
  std::string sign;
  int hours = 0;
  int minutes = 0;
  if (!RE2::FullMatch(Re2View(zone), *kOffset, &sign, &hours, &minutes)) return std::nullopt;
  return (sign == "-" ? -60 : 60) * (hours * 60 + minutes);
}

// Of a zone such as "-08:00" or "Europe/Berlin", at this second. The server's own zone counts as UTC.
std::optional<int64_t> ZoneOffset(std::string_view zone, int64_t second, Meter& meter) {
  constexpr size_t kWorkOfLookup = 20;
  if (zone.empty() || zone == "UTC" || zone == "Local") return 0;
  if (Contains(zone, ':')) return FixedOffset(zone);
  meter.Charge(kWorkOfLookup);
  const Result<TimeZone> named = TimeZone::Load(zone);
  if (!named.ok()) return std::nullopt;
  return named->PeriodAt(chrono::sys_seconds(chrono::seconds(second))).offset.count();
}

// ".25" for 250,000,000, and nothing for 0.
std::string FractionOfSecond(Wide nanoseconds) {
  const std::string digits = fmt::format(".{:09}", nanoseconds);
  return digits.substr(0, digits.find_last_not_of(".0") + 1);
}

Value TimestampAt(Instant instant) {
  return Value::Counted(Kind::kTimestamp, Wide{instant.seconds} * kBillion + instant.nanos);
}

// It remembers its offset, which string() shows.
Value ParseRfc3339Timestamp(std::string_view text) {
  const std::optional<Instant> instant = ParseRfc3339(text);
  if (!instant) return Value::Failure("type conversion error from 'string' to 'google.protobuf.Timestamp'");
  return TimestampAt(*instant).WithNotation(FixedOffset(text.substr(text.size() - 6)).value_or(0));
}

// Go also takes an hour of one digit, and a decimal comma.
Value ParseGoTimestamp(std::string_view text) {
  constexpr size_t kHour = 11;
  std::string regular = absl::StrReplaceAll({text.data(), text.size()}, {{",", "."}});
  if (regular.find(':') == kHour + 1) regular.insert(kHour, "0");
  return ParseRfc3339Timestamp(regular);
}

Value ParseGoDuration(std::string_view text) {
  using Limits = std::numeric_limits<int64_t>;
  absl::Duration duration;
  if (!absl::ParseDuration(absl::StrReplaceAll({text.data(), text.size()}, {{"\u00b5s", "us"}, {"\u03bcs", "us"}}),
                           &duration) ||
      duration < absl::Nanoseconds(Limits::min()) || duration > absl::Nanoseconds(Limits::max())) {
    return Value::Failure("type conversion error from 'string' to 'google.protobuf.Duration'");
  }
  return Value::Counted(Kind::kDuration, absl::ToInt64Nanoseconds(duration));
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

Wide NanosecondsPart(const Value& timestamp) { return timestamp.count() - Wide{WholeSeconds(timestamp)} * kBillion; }

template <int64_t (*kPart)(const Civil&)>
Value PartOfTimestamp(const Arguments& a) {
  const std::optional<int64_t> offset = a.size() == 2 ? ZoneOffset(a.Scan(1), WholeSeconds(a[0]), a.meter) : 0;
  if (!offset) return Value::Failure(fmt::format("unknown time zone {}", a[1].text()));
  return Value::Int(kPart(Civil(WholeSeconds(a[0]) + *offset)));
}

Value MillisecondsOfTimestamp(const Arguments& a) {
  const Value seconds = PartOfTimestamp<SecondsPart>(a);
  return seconds.failed() ? seconds : Value::Counted(Kind::kInt, NanosecondsPart(a[0]) / 1'000'000);
}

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
  Value timestamp = ParseRfc3339Timestamp(absl::AsciiStrToUpper(std::string(text)));
  if (timestamp.failed() || text.back() > '9') return timestamp;
  const auto [hours, minutes] = Cut(text.substr(text.size() - 5), ':');
  return hours < "24" && minutes < "60" ? timestamp : Value::Failure("invalid offset from UTC");
}

Value ParseSchemaDuration(std::string_view text) {
  static const LazyRE2 kTerm = {R"((\d+)\s*([A-Za-zµ]+))"};
  Value total = ParseGoDuration(text);
  if (!total.failed()) return total;
  re2::StringPiece rest = Re2View(text);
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
    const auto nanoseconds = static_cast<int64_t>(value.count());
    const int64_t whole = nanoseconds / kBillion;
    const double seconds = static_cast<double>(whole) + static_cast<double>(nanoseconds % kBillion) / 1e9;
    char digits[48];
    return std::string(digits, std::to_chars(digits, digits + sizeof digits, seconds, std::chars_format::fixed).ptr) +
           's';
  }
  const int32_t offset = value.notation();
  std::string text;
  AppendRfc3339(text, {WholeSeconds(value) + offset}, 0);
  text.pop_back();
  text += FractionOfSecond(NanosecondsPart(value));
  if (offset == 0) return text + 'Z';
  return text +
         fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 3600, std::abs(offset) / 60 % 60);
}

Library TimeLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  Library library = {
      {kFunction, "duration", {kString}, kDuration, [](A a) { return ParseGoDuration(a.Scan(0)); }},
      {kFunction, "timestamp", {kString}, kTimestamp, [](A a) { return ParseGoTimestamp(a.Scan(0)); }},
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
      {"getFullYear", PartOfTimestamp<YearPart>},       {"getMonth", PartOfTimestamp<MonthPart>},
      {"getDate", PartOfTimestamp<DatePart>},           {"getDayOfMonth", PartOfTimestamp<DayOfMonthPart>},
      {"getDayOfWeek", PartOfTimestamp<DayOfWeekPart>}, {"getDayOfYear", PartOfTimestamp<DayOfYearPart>},
      {"getHours", PartOfTimestamp<HoursPart>},         {"getMinutes", PartOfTimestamp<MinutesPart>},
      {"getSeconds", PartOfTimestamp<SecondsPart>},     {"getMilliseconds", MillisecondsOfTimestamp},
  };
  for (const auto& [name, call] : parts) {
    library.push_back({kMethod, name, {kTimestamp}, kInt, call});
    library.push_back({kMethod, name, {kTimestamp, kString}, kInt, call});
  }
  return library;
}

}  // namespace skiff::cel
