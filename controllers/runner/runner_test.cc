#include <gmock/gmock.h>

#include "controllers/runner/cache.h"
#include "controllers/runner/work_queue.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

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

client::WatchEvent PodEvent(std::string_view name, std::string_view uid, int version, std::string_view owner) {
  const auto pod = FromYaml<core::v1::Pod>(fmt::format(
      "metadata: {{name: {}, namespace: default, uid: {}, resourceVersion: '{}', ownerReferences: [{{uid: {}}}]}}",
      name, uid, version, owner));
  return {.revision = version, .object = Share(api::Encode(pod)), .stored_as = "pods"};
}

TEST(CacheTest, ANewListIsReportedAsItsDifferenceAndKeepsTheIndexTrue) {
  std::vector<std::string> changes;
  Cache cache([&](const Delta& delta) {
    changes.push_back(fmt::format("{}>{}", delta.before ? delta.before->uid : "", delta.after ? delta.after->uid : ""));
  });
  cache.Replace(std::vector{PodEvent("same", "s", 1, "x"), PodEvent("moved", "m", 2, "x"),
                            PodEvent("reborn", "r", 3, "x"), PodEvent("gone", "g", 4, "x")},
                4);
  changes.clear();
  cache.Replace(
      std::vector{PodEvent("same", "s", 1, "x"), PodEvent("moved", "m", 5, "z"), PodEvent("reborn", "r2", 7, "z")}, 9);
  EXPECT_THAT(changes, ElementsAre("m>m", "r>", ">r2", "g>"));
  EXPECT_EQ(cache.revision(), 9);
  EXPECT_THAT(cache.DependentsOf("x"), ElementsAre(cache.FindUid("s")));
  EXPECT_THAT(cache.DependentsOf("z"), ElementsAre(cache.FindUid("m"), cache.FindUid("r2")));
  EXPECT_EQ(cache.FindUid("r"), nullptr);
}

}  // namespace
}  // namespace skiff::controllers
