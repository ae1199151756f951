#include "base/clock.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace skiff {
namespace {

using namespace std::chrono_literals;

TEST(Durations, AreReadAsGoWritesThem) {
  const std::pair<const char*, Duration> cases[] = {
      {"1h30m", 90min}, {"-1.5s", -1500ms},    {"0", 0s},       {"-0", 0s},          {"+.5m", 30s},
      {"1.s", 1s},      {"1µs1us1ns", 2001ns}, {"1s1h", 3601s}, {"876000h", 876000h}};
  for (const auto& [text, duration] : cases) EXPECT_EQ(ParseDuration(text).value(), duration) << text;
  for (const char* bad : {"", "-", "soon", "5", "00", "s", ".s", "1d", "1S", "1e3s", "1.2.3s", "1h 30m", " 1s", "1h-1m",
                          "inf", "-inf", "876001h", "99999999999999999999h"}) {
    EXPECT_TRUE(ParseDuration(bad).Is(Reason::kBadRequest)) << bad;
  }
}

TEST(Durations, AreWrittenWithTheirZeros) {
  EXPECT_EQ(FormatDuration(70ns), "70ns");
  EXPECT_EQ(FormatDuration(5min), "5m0s");
  EXPECT_EQ(FormatDuration(1h), "1h0m0s");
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
