#include "containers/pod/pod_status.h"

#include <gtest/gtest.h>

#include "api/conditions.h"
#include "containers/testing/objects.h"

namespace skiff::containers {
namespace {

core::v1::Pod PodAfter(core::v1::Pod pod, std::string_view container, Time now = {}) {
  const PodFacts facts{.containers = {FromYaml<core::v1::ContainerStatus>(container)}, .initialized = true};
  *pod.mutable_status() = ComputePodStatus(pod, facts, now);
  return pod;
}

bool IsPodReady(const core::v1::Pod& pod) { return api::Holds(pod.status().conditions(), "Ready"); }

TEST(PodStatus, ReadinessWaitsForGatesAndThenStandsStill) {
  constexpr std::string_view kReady = "{ready: true, state: {running: {}}}";
  core::v1::Pod pod = FromYaml<core::v1::Pod>(
      "{spec: {readinessGates: [{conditionType: gate}]}, status: {conditions: [{type: gate, status: 'False'}]}}");
  pod = PodAfter(pod, kReady);
  EXPECT_FALSE(IsPodReady(pod));
  pod.mutable_status()->mutable_conditions(0)->set_status("True");
  pod = PodAfter(pod, kReady);
  EXPECT_TRUE(IsPodReady(pod));
  EXPECT_EQ(api::Encode(PodAfter(pod, kReady, Time(std::chrono::hours(1)))), api::Encode(pod));
}

}  // namespace
}  // namespace skiff::containers
