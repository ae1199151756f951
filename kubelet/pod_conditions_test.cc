#include "kubelet/pod_conditions.h"

#include <gtest/gtest.h>

#include "kubelet/testing/objects.h"

namespace skiff::kubelet {
namespace {

std::string Shown(const api::ConditionUpdate& condition) {
  return std::string(Trim(fmt::format("{} {} {}", condition.status, condition.reason, condition.message)));
}

TEST(PodConditions, ReadinessTakesSidecarsMainContainersAndGates) {
  const auto spec = FromYaml<core::v1::PodSpec>(
      "{initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}], readinessGates: [{conditionType: lb}]}");
  const struct {
    const char* status;
    const char* containers_ready;
    const char* ready;  // Null if it is the same.
  } cases[] = {
      {"{initContainerStatuses: [{name: setup}, {name: proxy}], containerStatuses: [{name: app}]}",
       "False ContainersNotReady containers with unready status: [proxy app]"},
      {"containerStatuses: [{name: app, ready: true}]", "True",
       R"(False ReadinessGatesNotReady the readiness gate "lb" is not True)"},
      {"{containerStatuses: [{name: app, ready: true}], conditions: [{type: lb, status: 'True'}]}", "True"},
      {"phase: Succeeded", "False PodCompleted"},
      {"phase: Failed", "False PodFailed"},
  };
  for (const auto& [text, containers_ready, ready] : cases) {
    const auto status = FromYaml<core::v1::PodStatus>(text);
    EXPECT_EQ(Shown(ContainersReadyCondition(spec, status)), containers_ready);
    EXPECT_EQ(Shown(ReadyCondition(spec, status)), ready != nullptr ? ready : containers_ready);
  }
}

TEST(PodConditions, InitializedNamesWhatIsMissing) {
  const auto status = FromYaml<core::v1::PodStatus>("initContainerStatuses: [{name: a, ready: true}, {name: b}]");
  EXPECT_EQ(Shown(InitializedCondition(status, false)),
            "False ContainersNotInitialized containers with incomplete status: [b]");
  EXPECT_EQ(Shown(InitializedCondition(status, true)), "True");
  EXPECT_EQ(Shown(InitializedCondition({}, false)), "True");
}

}  // namespace
}  // namespace skiff::kubelet
