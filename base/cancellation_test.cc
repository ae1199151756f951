#include "base/cancellation.h"

#include <gtest/gtest.h>

#include <stdexcept>

#include "base/background_loop.h"
#include "base/recover.h"

namespace skiff {
namespace {

using namespace std::chrono_literals;

TEST(Cancellation, ReachesInnerScopesAndTheFibersThatHelp) {
  Cancellation outer;
  Cancellation inner;
  BackgroundLoop background;
  int woken = 0;
  Loop().Spawn([&] {
    const CancellationScope first(outer);
    const CancellationScope second(inner);
    background.Run([&] {
      ForEachConcurrently(3, 3, [&](size_t i) {
        if (i == 2) outer.Cancel();
        woken += !SleepUnlessCancelled(After(1min));
      });
    });
    EXPECT_TRUE(Cancelled());
    const CancellationScope none(nullptr);
    EXPECT_TRUE(SleepUnlessCancelled(After(0s)));
  });
  EXPECT_EQ(woken, 3);
  EXPECT_FALSE(Cancelled());
}

TEST(Recovering, CatchesWhatTheFibersThatHelpThrow) {
  BackgroundLoop background;
  const Result<> outcome = Recovering([&]() -> Result<> {
    background.Run([] {
      ForEachConcurrently(4, 4, [](size_t i) {
        Yield();
        if (i == 3) throw std::runtime_error("the fourth");
      });
    });
    return {};
  });
  EXPECT_EQ(outcome.error().message, "Internal error occurred: the fourth");
}

}  // namespace
}  // namespace skiff
