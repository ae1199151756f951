#include "kubelet/restart.h"

#include <gtest/gtest.h>

#include "kubelet/testing/objects.h"

namespace skiff::kubelet {
namespace {

TEST(Restart, FollowsThePolicyAndTheRole) {
  const struct {
    const char* container;
    bool always, on_failure, never;
  } cases[] = {
      {"main:0", true, false, false}, {"main:1", true, true, false},   {"init:0", false, false, false},
      {"init:1", true, true, false},  {"sidecar:0", true, true, true}, {"sidecar:1", true, true, true},
  };
  for (const auto& [text, always, on_failure, never] : cases) {
    const ContainerFacts container = Containers(text)[0];
    EXPECT_EQ(!IsDone("Always", container), always) << text;
    EXPECT_EQ(!IsDone("OnFailure", container), on_failure) << text;
    EXPECT_EQ(!IsDone("Never", container), never) << text;
  }
  EXPECT_FALSE(IsDone("Never", Containers("main:running")[0]));
}

TEST(Restart, BacksOffFromTenSecondsToFiveMinutes) {
  for (const auto& [retries, seconds] :
       {std::pair(-1, 0), {0, 0}, {1, 10}, {2, 20}, {5, 160}, {6, 300}, {INT32_MAX, 300}}) {
    EXPECT_EQ(BackOff(retries), std::chrono::seconds(seconds)) << retries;
  }
}

TEST(Restart, SaysWhyAContainerWaits) {
  auto status = FromYaml<core::v1::ContainerStatus>("name: app");
  EXPECT_EQ(SetCrashLoopBackOff(status, "web", BackOff(4)), "Back-off restarting failed container app in pod web");
  EXPECT_EQ(status.state().waiting().message(), "back-off 1m20s restarting failed container=app pod=web");
  EXPECT_EQ(SetImagePullBackOff(status, "app:1", "denied"), R"(Back-off pulling image "app:1")");
  EXPECT_EQ(status.state().waiting().message(), R"(Back-off pulling image "app:1": denied)");
}

}  // namespace
}  // namespace skiff::kubelet
