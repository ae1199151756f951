#include "containers/pod_status.h"

#include <gtest/gtest.h>

#include "containers/testing/objects.h"

namespace skiff::containers {
namespace {

core::v1::Pod PodAfter(core::v1::Pod pod, std::string_view container, bool finished = false, Time now = {}) {
  const PodFacts facts{
      .containers = {FromYaml<core::v1::ContainerStatus>(container)}, .initialized = true, .finished = finished};
  *pod.mutable_status() = ComputePodStatus(pod, facts, now);
  return pod;
}

TEST(PodStatus, ThePhaseFollowsTheContainers) {
  const auto phase = [](std::string_view container, bool finished) {
    return PodAfter({}, container, finished).status().phase();
  };
  EXPECT_EQ(phase("state: {waiting: {reason: ErrImagePull}}", false), "Pending");
  EXPECT_EQ(phase("state: {running: {}}", false), "Running");
  EXPECT_EQ(phase("{state: {waiting: {}}, lastState: {terminated: {exitCode: 1}}}", false), "Running");
  EXPECT_EQ(phase("state: {terminated: {exitCode: 0}}", true), "Succeeded");
  EXPECT_EQ(phase("state: {terminated: {exitCode: 1}}", true), "Failed");
  EXPECT_EQ(phase("state: {waiting: {}}", true), "Failed");
  EXPECT_EQ(PodAfter(FromYaml<core::v1::Pod>("status: {phase: Failed}"), "state: {running: {}}").status().phase(),
            "Failed");
}

TEST(PodStatus, ReadinessWaitsForGatesAndThenStandsStill) {
  constexpr std::string_view kReady = "{ready: true, state: {running: {}}}";
  core::v1::Pod pod = FromYaml<core::v1::Pod>(
      "{spec: {readinessGates: [{conditionType: gate}]}, status: {conditions: [{type: gate, status: 'False'}]}}");
  pod = PodAfter(pod, kReady);
  EXPECT_FALSE(IsPodReady(pod));
  pod.mutable_status()->mutable_conditions(0)->set_status("True");
  pod = PodAfter(pod, kReady);
  EXPECT_TRUE(IsPodReady(pod));
  EXPECT_EQ(api::Encode(PodAfter(pod, kReady, false, Time(std::chrono::hours(1)))), api::Encode(pod));
}

}  // namespace
}  // namespace skiff::containers
