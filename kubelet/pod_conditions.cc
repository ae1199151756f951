#include "kubelet/pod_conditions.h"

#include <fmt/ranges.h>

#include <map>
#include <set>
#include <vector>

#include "kubelet/pod_phase.h"

namespace skiff::kubelet {

api::ConditionUpdate ScheduledCondition() { return {"PodScheduled", "True"}; }

api::ConditionUpdate ReadyToStartContainersCondition(bool sandbox_runs) {
  return {"PodReadyToStartContainers", api::TruthOf(sandbox_runs)};
}

api::ConditionUpdate InitializedCondition(const core::v1::PodStatus& status, bool initialized) {
  if (initialized || status.init_container_statuses().empty()) return {"Initialized", "True"};
  std::vector<std::string_view> names;
  for (const core::v1::ContainerStatus& container : status.init_container_statuses()) {
    if (!container.ready()) names.push_back(container.name());
  }
  return {"Initialized", "False", "ContainersNotInitialized",
          fmt::format("containers with incomplete status: [{}]", fmt::join(names, " "))};
}

api::ConditionUpdate ContainersReadyCondition(const core::v1::PodSpec& spec, const core::v1::PodStatus& status) {
  if (IsTerminal(status))
    return {"ContainersReady", "False", status.phase() == "Failed" ? "PodFailed" : "PodCompleted"};
  std::vector<std::string_view> names;
  std::set<std::string_view> sidecars;
  for (const core::v1::Container& declared : spec.init_containers()) {
    if (InitRoleOf(declared) == ContainerRole::kSidecar) sidecars.insert(declared.name());
  }
  for (const core::v1::ContainerStatus& container : status.init_container_statuses()) {
    if (sidecars.contains(container.name()) && !container.ready()) names.push_back(container.name());
  }
  for (const core::v1::ContainerStatus& container : status.container_statuses()) {
    if (!container.ready()) names.push_back(container.name());
  }
  if (names.empty()) return {"ContainersReady", "True"};
  return {"ContainersReady", "False", "ContainersNotReady",
          fmt::format("containers with unready status: [{}]", fmt::join(names, " "))};
}

api::ConditionUpdate ReadyCondition(const core::v1::PodSpec& spec, const core::v1::PodStatus& status,
                                    std::string_view gate_noun) {
  api::ConditionUpdate ready = ContainersReadyCondition(spec, status);
  ready.type = "Ready";
  if (ready.status != "True") return ready;
  if (spec.readiness_gates().empty()) return ready;
  std::map<std::string_view, bool> holds;
  for (const core::v1::PodCondition& each : status.conditions()) holds.emplace(each.type(), each.status() == "True");
  for (const core::v1::PodReadinessGate& gate : spec.readiness_gates()) {
    if (holds[gate.condition_type()]) continue;
    return {"Ready", "False", "ReadinessGatesNotReady",
            fmt::format(R"(the {} "{}" is not True)", gate_noun, gate.condition_type())};
  }
  return ready;
}

}  // namespace skiff::kubelet
