#include "kubelet/init_order.h"

#include <gtest/gtest.h>

#include "kubelet/testing/objects.h"

namespace skiff::kubelet {
namespace {

// A letter for each container: y if the rule holds for it.
std::string Answers(decltype(MayStart)& rule, std::string_view words, bool flag) {
  const std::vector<ContainerFacts> containers = Containers(words);
  std::string answers;
  for (size_t i = 0; i < containers.size(); ++i) answers += rule(containers, i, flag) ? 'y' : '-';
  return answers;
}

TEST(InitOrder, EachWaitsForThoseBeforeIt) {
  const struct {
    const char* containers;
    const char* may_start;
    bool complete;
  } cases[] = {
      {"main:waiting main:waiting", "yy", true},
      {"init:waiting sidecar:waiting main:waiting", "y--", false},
      {"init:started sidecar:waiting main:waiting", "y--", false},
      {"init:1 sidecar:waiting main:waiting", "y--", false},
      {"init:0 sidecar:running main:waiting", "yy-", false},
      {"sidecar:0 init:waiting main:waiting", "y--", false},
      {"sidecar:started init:waiting main:waiting", "yy-", false},
      {"init:0 sidecar:started main:waiting main:waiting", "yyyy", true},
  };
  for (const auto& [containers, may_start, complete] : cases) {
    EXPECT_EQ(Answers(MayStart, containers, /*flag=*/false), may_start) << containers;
    EXPECT_EQ(IsInitComplete(Containers(containers)), complete) << containers;
    EXPECT_FALSE(WasInitialized(Containers(containers))) << containers;
  }
}

TEST(InitOrder, AFailedSidecarHoldsUpNothingOnceThePodIsInitialized) {
  constexpr std::string_view kContainers = "init:0 sidecar:1 sidecar:1 main:1";
  EXPECT_TRUE(WasInitialized(Containers(kContainers)));
  EXPECT_EQ(Answers(MayStart, kContainers, /*flag=*/true), "-yyy");
}

TEST(InitOrder, SidecarsStopLastAndInReverse) {
  const struct {
    const char* containers;
    bool grace_is_over;
    const char* may_stop;
  } cases[] = {
      {"sidecar:started sidecar:started main:started main:started", false, "--yy"},
      {"sidecar:started sidecar:started main:0", false, "-yy"},
      {"sidecar:started sidecar:0 main:0", false, "yyy"},
      {"sidecar:started init:running main:waiting", false, "-yy"},
      {"sidecar:started sidecar:started main:started", true, "yyy"},
  };
  for (const auto& [containers, grace_is_over, may_stop] : cases) {
    EXPECT_EQ(Answers(MayStop, containers, grace_is_over), may_stop) << containers;
  }
}

}  // namespace
}  // namespace skiff::kubelet
