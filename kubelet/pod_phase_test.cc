#include "kubelet/pod_phase.h"

#include <gtest/gtest.h>

#include "kubelet/testing/objects.h"

namespace skiff::kubelet {
namespace {

TEST(PodPhase, APodIsFinishedWhenItsPolicyHasNothingMoreToRun) {
  const struct {
    const char* policy;
    const char* containers;
    bool finished;
  } cases[] = {
      {"Always", "main:0", false},
      {"OnFailure", "main:0 main:1", false},
      {"OnFailure", "main:0 main:0", true},
      {"OnFailure", "init:1 main:waiting", false},
      {"Never", "main:1 main:started", false},
      {"Never", "sidecar:started main:1", true},
      {"Never", "init:0 main:waiting", false},
      {"Never", "init:1 main:waiting", true},
  };
  for (const auto& [policy, containers, finished] : cases) {
    EXPECT_EQ(IsFinished(policy, Containers(containers)), finished) << policy << " " << containers;
  }
}

TEST(PodPhase, FollowsTheMainContainers) {
  const struct {
    const char* containers;
    const char* unfinished;
    const char* finished;
  } cases[] = {
      {"", "Pending", "Failed"},
      {"{state: {waiting: {}}}, {state: {terminated: {exitCode: 0}}}", "Pending", "Failed"},
      {"{state: {running: {}}}", "Running", "Failed"},
      {"{state: {waiting: {}}, lastState: {terminated: {exitCode: 1}}}", "Running", "Failed"},
      {"{state: {waiting: {}}, lastState: {terminated: {exitCode: 0}}}", "Running", "Succeeded"},
      {"{state: {terminated: {exitCode: 0}}}", "Running", "Succeeded"},
      {"{state: {terminated: {exitCode: 0}}}, {state: {terminated: {exitCode: 1}}}", "Running", "Failed"},
  };
  for (const auto& [containers, unfinished, finished] : cases) {
    auto status = FromYaml<core::v1::PodStatus>(fmt::format("containerStatuses: [{}]", containers));
    EXPECT_EQ(PhaseOf(status, false), unfinished) << containers;
    EXPECT_EQ(PhaseOf(status, true), finished) << containers;
    status.set_phase("Failed");
    EXPECT_EQ(PhaseOf(status, true), "Failed") << containers;
  }
}

}  // namespace
}  // namespace skiff::kubelet
