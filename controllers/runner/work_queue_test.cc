#include "controllers/runner/work_queue.h"

#include <gmock/gmock.h>

#include "controllers/testing/objects.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;

TEST(WorkQueueTest, AKeyAddedWhileItIsTakenComesBackOnce) {
  WorkQueue queue;
  const Key key = KeyFor<core::v1::Pod>("default", "a");
  queue.Add(key);
  queue.Add(key);
  ASSERT_TRUE(queue.Take());
  queue.Add(key);
  queue.Add(key);
  EXPECT_FALSE(queue.Take());
  queue.Finish(key, {}, kNoon);
  EXPECT_EQ(queue.due(), 1U);
}

TEST(WorkQueueTest, FailuresBackOffByTheClockAndLostRacesDoNot) {
  WorkQueue queue;
  const Key key = KeyFor<core::v1::Pod>("default", "a");
  Time now = kNoon;
  queue.Add(key);
  for (const Duration pause : {5ms, 10ms, 20ms}) {
    ASSERT_TRUE(queue.Take());
    queue.Finish(key, {.kind = Outcome::Kind::kFailed, .uncertain = true}, now);
    EXPECT_EQ(queue.NextTimer(), now + pause);
    queue.Expire(now + pause - 1ns);
    EXPECT_EQ(queue.due(), 0U);
    queue.Expire(now += pause);
  }
  EXPECT_TRUE(queue.Take().value().uncertain);
  queue.Finish(key, {.kind = Outcome::Kind::kLostRace}, now);
  EXPECT_EQ(queue.due(), 1U);
  EXPECT_EQ(queue.NextTimer(), std::nullopt);
}

TEST(WorkQueueTest, AWaitInRealTimeIgnoresTheClockAndCanBeCutShort) {
  WorkQueue queue;
  const Key soon = KeyFor<core::v1::Pod>("default", "soon");
  const Key late = KeyFor<core::v1::Pod>("default", "late");
  queue.AddAfterRealTime(late, 1min);
  queue.AddAfterRealTime(late, 3h);
  queue.AddAfterRealTime(soon, 1h);
  queue.Expire(Time::max());
  queue.ExpireRealTime(After(30min));
  EXPECT_EQ(queue.due(), 0U);
  queue.ExpireRealTime(queue.NextRealTime());
  EXPECT_EQ(queue.Take().value().key, soon);
  EXPECT_FALSE(queue.WaitsInRealTime(soon));
  EXPECT_TRUE(queue.WaitsInRealTime(late));
  EXPECT_TRUE(queue.CutRealTimeShort());
  EXPECT_EQ(queue.Take().value().key, late);
  EXPECT_FALSE(queue.CutRealTimeShort());
  EXPECT_EQ(queue.NextRealTime(), kNever);
}

TEST(WorkQueueTest, NamesTheFirstOfItsBusyKeys) {
  WorkQueue queue;
  const auto key = [](std::string_view name) { return KeyFor<core::v1::Pod>("default", name); };
  for (const char* name : {"d", "b", "e", "c"}) queue.Add(key(name));
  queue.Schedule(key("a"), kNoon);
  EXPECT_THAT(queue.Busy(2), ::testing::ElementsAre(key("b"), key("c")));
}

}  // namespace
}  // namespace skiff::controllers
