#include "api/batch/cron_schedule.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>

#include "base/random.h"
#include "base/rfc3339.h"

namespace skiff::api {
namespace {

CronSchedule::Seconds CronTime(std::string_view text) {
  return CronSchedule::Seconds(std::chrono::seconds(ParseRfc3339(text).value().seconds));
}

TEST(CronScheduleTest, GivesTheNextTimes) {
  const struct {
    std::string_view schedule, zone, after, next;
  } cases[] = {
      {"*/20 * * * *", "UTC", "2030-01-01T12:20:00Z", "2030-01-01T12:40:00Z 2030-01-01T13:00:00Z"},
      {"50/5\t23 ? DEC,,jan *\n", "UTC", "2030-01-31T23:50:01Z", "2030-01-31T23:55:00Z 2030-12-01T23:50:00Z"},
      {"+5 *-3 * * *", "UTC", "2030-01-01T12:20:00Z", "2030-01-01T13:05:00Z 2030-01-01T14:05:00Z"},
      {"0 0 13 * fri", "UTC", "2030-01-05T00:00:00Z", "2030-01-11T00:00:00Z 2030-01-13T00:00:00Z"},
      {"0 0 */30 * 5", "UTC", "2030-01-26T00:00:00Z", "2030-01-31T00:00:00Z 2030-02-01T00:00:00Z"},
      {"0 0 29 2 *", "UTC", "2093-01-01T00:00:00Z", "2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
      {"@weekly", "Asia/Kathmandu", "2030-01-01T00:00:00Z", "2030-01-06T00:00:00+05:45 2030-01-13T00:00:00+05:45"},
      {"@every 90m", "UTC", "2030-01-01T12:00:07Z", "2030-01-01T13:30:07Z 2030-01-01T15:00:07Z"},
      {"@every 1ms", "UTC", "2030-01-01T12:00:00Z", "2030-01-01T12:00:01Z 2030-01-01T12:00:02Z"},
      {"0 2 * * *", "Europe/Berlin", "2030-03-30T00:00:00Z", "2030-03-30T02:00:00+01:00 2030-04-01T02:00:00+02:00"},
      {"0 2 * * *", "Europe/Berlin", "2050-10-29T12:00:00Z", "2050-10-30T02:00:00+02:00 2050-10-30T02:00:00+01:00"},
  };
  for (const auto& [text, zone, after, next] : cases) {
    const CronSchedule schedule = CronSchedule::Parse(text, TimeZone::Load(zone).value()).value();
    const auto first = schedule.Next(CronTime(after)).value();
    EXPECT_EQ(schedule.zone().Format(first) + " " + schedule.zone().Format(schedule.Next(first).value()), next) << text;
  }
  EXPECT_FALSE(CronSchedule::Parse("0 0 30 2 *")->Next(CronTime("2030-01-01T00:00:00Z")));
}

TEST(CronScheduleTest, FindsTheLatestOfMillionsOfTimes) {
  const auto latest = [](std::string_view text) {
    const auto until = CronTime("2030-01-01T12:34:56Z");
    return TimeZone().Format(CronSchedule::Parse(text)->Latest(CronTime("1970-01-01T00:00:05Z"), until).value());
  };
  EXPECT_EQ(latest("* * * * *"), "2030-01-01T12:34:00Z");
  EXPECT_EQ(latest("* 9 * * 6"), "2029-12-29T09:59:00Z");
  EXPECT_EQ(latest("@every 10s"), "2030-01-01T12:34:55Z");
}

TEST(CronScheduleTest, RefusesWhatIsNoScheduleOrNoZone) {
  for (const char* text : {"", "* * * *", "* * * * * *", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *",
                           "* * * * 7", "5-1 * * * *", "*/0 * * * *", "1/2/3 * * * *", "1-2-3 * * * *", "-1 * * * *",
                           ", * * * *", "mon * * * *", "@often", "@every", "@daily 1h", "TZ=UTC * * * * *"}) {
    EXPECT_NE(CheckCronSchedule(text), "") << text;
    EXPECT_FALSE(CronSchedule::Parse(text).ok()) << text;
  }
  for (const char* name :
       {"", "Local", "Europe", "Mars/Olympus", "Europe/../UTC", "/usr/share/zoneinfo/UTC", "file:UTC"})
    EXPECT_FALSE(TimeZone::Load(name).ok()) << name;
}

// A field that is made up together with what it means.
struct RandomCronField {
  RandomCronField(Random& random, int least, int most, uint64_t stars_in_four) {
    const auto between = [&](int from, int to) { return from + static_cast<int>(random.Below(to - from + 1)); };
    std::vector<std::string> items;
    const auto add = [&](std::string item, int first, int last, int step) {
      items.push_back(std::move(item));
      for (int value = first; value <= last; value += step) values.insert(value);
    };
    star = random.Below(4) < stars_in_four;
    if (star) add("*", least, most, 1);
    for (int left = star ? 0 : between(1, 3); left > 0; --left) {
      const int first = between(least, most);
      const int last = between(first, most);
      const int step = between(2, 7);
      const int form = between(0, 4);
      if (form == 0) add(fmt::format("{}", first), first, first, 1);
      if (form == 1) add(fmt::format("{}-{}", first, last), first, last, 1);
      if (form == 2) add(fmt::format("{}-{}/{}", first, last, step), first, last, step);
      if (form == 3) add(fmt::format("{}/{}", first, step), first, most, step);
      if (form == 4) add(fmt::format("*/{}", step), least, most, step);
    }
    text = fmt::to_string(fmt::join(items, ","));
  }

  std::string text;
  std::set<int> values;
  bool star = false;
};

// Three days around a change of the clocks, by an hour, by half an hour, at midnight, or by a whole day.
TEST(CronScheduleTest, AgreesWithReadingTheClockEveryMinute) {
  const std::pair<const char*, const char*> places[] = {
      {"UTC", "2028-02-28T00:00:00Z"},
      {"Europe/Berlin", "2024-03-30T00:00:00Z"},
      {"Europe/Berlin", "2024-10-26T00:00:00Z"},
      {"Australia/Lord_Howe", "2024-04-05T00:00:00Z"},
      {"America/Havana", "2024-11-02T00:00:00Z"},
      {"Pacific/Apia", "2011-12-29T00:00:00Z"},
  };
  int times_seen = 0;
  for (uint64_t seed = 1; seed <= 120; ++seed) {
    Random random(seed);
    const RandomCronField minute(random, 0, 59, 0), hour(random, 0, 23, 2), day(random, 1, 31, 2),
        month(random, 1, 12, 3), weekday(random, 0, 6, 2);
    const std::string text = fmt::format("{} {} {} {} {}", minute.text, hour.text, day.text, month.text, weekday.text);
    const auto [name, start_text] = places[seed % std::size(places)];
    SCOPED_TRACE(fmt::format("seed {}: {} in {}", seed, text, name));
    const CronSchedule schedule = CronSchedule::Parse(text, TimeZone::Load(name).value()).value();
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));

    const auto start = CronTime(start_text);
    const auto end = start + std::chrono::days(3);
    std::optional<CronSchedule::Seconds> last;
    for (auto time = start + std::chrono::minutes(1); time <= end; time += std::chrono::minutes(1)) {
      const std::tm shown = absl::ToTM(absl::FromChrono(time), zone);
      const bool by_date = day.values.contains(shown.tm_mday);
      const bool by_weekday = weekday.values.contains(shown.tm_wday);
      if (minute.values.contains(shown.tm_min) && hour.values.contains(shown.tm_hour) &&
          month.values.contains(shown.tm_mon + 1) &&
          (day.star || weekday.star ? by_date && by_weekday : by_date || by_weekday)) {
        ASSERT_TRUE(schedule.Next(last.value_or(start)) == time) << schedule.zone().Format(time);
        last = time;
        ++times_seen;
      }
      if (random.Below(100) == 0) {
        ASSERT_TRUE(schedule.Latest(start, time + std::chrono::seconds(random.Below(60))) == last);
      }
    }
    ASSERT_TRUE(schedule.Next(last.value_or(start)).value_or(CronSchedule::Seconds::max()) > end);
  }
  EXPECT_GT(times_seen, 10'000);
}

}  // namespace
}  // namespace skiff::api
