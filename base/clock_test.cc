#include "base/clock.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace skiff {
namespace {

using namespace std::chrono_literals;

TEST(Durations, AreReadAsGoWritesThem) {
  EXPECT_EQ(*ParseDuration("1h30m"), 90min);
  EXPECT_EQ(*ParseDuration("-1.5s"), -1500ms);
  EXPECT_EQ(*ParseDuration("0"), 0s);
  for (const char* bad : {"", "-", "soon", "5", "s", "1d", "1.2.3s", "1h 30m", "9999999h"}) {
    EXPECT_TRUE(ParseDuration(bad).Is(Reason::kBadRequest)) << bad;
  }
}

TEST(Durations, SurviveBeingWrittenToTheMillisecond) {
  Random random(1);
  for (int i = 0; i < 1000; ++i) {
    const Duration duration = std::chrono::milliseconds(random.Below(uint64_t{1} << (1 + i % 30)));
    EXPECT_EQ(*ParseDuration(FormatDuration(duration)), duration) << FormatDuration(duration);
  }
}

TEST(Clock, AManualOneMovesOnlyForwardAndOnlyWhenTold) {
  const Time start = std::chrono::sys_days(std::chrono::year(2028) / 2 / 28);
  Clock clock(start);
  clock.AdvanceTo(start + 25h + 1500ms);
  clock.AdvanceTo(start);
  EXPECT_EQ(FormatTime(clock.Now(), 3), "2028-02-29T01:00:01.500Z");
}

}  // namespace
}  // namespace skiff
