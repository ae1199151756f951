#include "explore/run/hold_timer.h"

#include <gtest/gtest.h>

namespace skiff::explore {
namespace {

// For how many tenths of a second a hold lasts while things stand like this.
int TenthsHeld(bool past_next_write, HoldTimer::Look look) {
  HoldTimer timer(past_next_write, std::chrono::seconds(10));
  look.elapsed = std::chrono::milliseconds(100);
  int tenths = 0;
  while (!timer.IsOver(look)) ++tenths;
  return tenths;
}

TEST(HoldTimer, EndsAtTheQuietThatThePlanNames) {
  EXPECT_EQ(TenthsHeld(false, {.controller_quiet = true}), 0);
  EXPECT_EQ(TenthsHeld(true, {.controller_quiet = true, .workload_wrote = true}), 0);
  EXPECT_EQ(TenthsHeld(true, {.controller_quiet = true, .workload_ended = true}), 0);
}

TEST(HoldTimer, EndsWhenThatQuietCannotCome) {
  EXPECT_EQ(TenthsHeld(true, {.controller_quiet = true}), 10);
  EXPECT_EQ(TenthsHeld(false, {}), 20);
  EXPECT_EQ(TenthsHeld(false, {.controller_ready = false}), 100);
  EXPECT_EQ(TenthsHeld(true, {.controller_quiet = true, .workload_runnable = true}), 40);
}

}  // namespace
}  // namespace skiff::explore
