#include "containers/pod_status.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "api/object.h"
#include "containers/references.h"
#include "containers/site.h"

namespace skiff::containers {
namespace {

bool ConditionHolds(const core::v1::PodStatus& status, std::string_view type) {
  return std::any_of(status.conditions().begin(), status.conditions().end(), [type](const auto& condition) {
    return condition.type() == type && condition.status() == "True";
  });
}

struct Verdict {
  bool holds = true;
  std::string reason;
  std::string message;
};

void SetPodCondition(core::v1::PodStatus& status, const std::string& type, const Verdict& verdict, Time now) {
  auto& conditions = *status.mutable_conditions();
  const auto found =
      std::find_if(conditions.begin(), conditions.end(), [&](const auto& c) { return c.type() == type; });
  core::v1::PodCondition& condition = found == conditions.end() ? *conditions.Add() : *found;
  const std::string value = verdict.holds ? "True" : "False";
  if (condition.status() != value) *condition.mutable_last_transition_time() = api::Timestamp(now);
  condition.set_type(type);
  condition.set_status(value);
  condition.set_reason(verdict.reason);
  condition.set_message(verdict.message);
  condition.set_observed_generation(status.observed_generation());
}

std::string PhaseOf(const core::v1::Pod& pod, const PodFacts& facts) {
  const auto all = [&facts](auto test) { return std::all_of(facts.containers.begin(), facts.containers.end(), test); };
  if (IsTerminal(pod)) return pod.status().phase();
  if (facts.finished) {
    const bool succeeded =
        all([](const auto& status) { return LastExit(status) && LastExit(status)->exit_code() == 0; });
    return succeeded && !facts.deadline_exceeded ? "Succeeded" : "Failed";
  }
  return all([](const auto& status) { return status.state().has_running() || LastExit(status); }) ? "Running"
                                                                                                  : "Pending";
}

Verdict Initialization(const PodFacts& facts) {
  if (facts.initialized || facts.init_containers.empty()) return {};
  std::vector<std::string_view> names;
  for (const core::v1::ContainerStatus& status : facts.init_containers) {
    if (!status.ready()) names.push_back(status.name());
  }
  return {false, "ContainersNotInitialized",
          fmt::format("containers with incomplete status: [{}]", fmt::join(names, " "))};
}

Verdict ContainerReadiness(const core::v1::Pod& pod, const PodFacts& facts, std::string_view phase) {
  if (phase == "Succeeded" || phase == "Failed") return {false, phase == "Failed" ? "PodFailed" : "PodCompleted"};
  std::vector<std::string_view> names;
  for (const core::v1::ContainerStatus& status : facts.init_containers) {
    if (!status.ready() && IsSidecar(*FindContainer(pod, status.name()))) names.push_back(status.name());
  }
  for (const core::v1::ContainerStatus& status : facts.containers) {
    if (!status.ready()) names.push_back(status.name());
  }
  if (names.empty()) return {};
  return {false, "ContainersNotReady", fmt::format("containers with unready status: [{}]", fmt::join(names, " "))};
}

Verdict GateReadiness(const core::v1::Pod& pod) {
  for (const core::v1::PodReadinessGate& gate : pod.spec().readiness_gates()) {
    if (ConditionHolds(pod.status(), gate.condition_type())) continue;
    return {false, "ReadinessGatesNotReady", fmt::format("the condition \"{}\" is not True", gate.condition_type())};
  }
  return {};
}

}  // namespace

core::v1::PodStatus ComputePodStatus(const core::v1::Pod& pod, const PodFacts& facts, Time now) {
  core::v1::PodStatus status = pod.status();
  status.set_observed_generation(pod.metadata().generation());
  status.set_phase(PhaseOf(pod, facts));
  if (!status.has_start_time()) *status.mutable_start_time() = api::Timestamp(now);
  if (facts.deadline_exceeded && facts.finished) {
    status.set_reason("DeadlineExceeded");
    status.set_message("Pod was active on the node longer than the specified deadline");
  }
  status.set_host_ip(kNodeAddress);
  status.clear_host_ips();
  status.add_host_ips()->set_ip(kNodeAddress);
  if (!facts.address.empty()) {
    status.set_pod_ip(facts.address);
    status.clear_pod_ips();
    status.add_pod_ips()->set_ip(facts.address);
  }
  status.mutable_init_container_statuses()->Assign(facts.init_containers.begin(), facts.init_containers.end());
  status.mutable_container_statuses()->Assign(facts.containers.begin(), facts.containers.end());

  const Verdict containers = ContainerReadiness(pod, facts, status.phase());
  SetPodCondition(status, "PodReadyToStartContainers", {!facts.address.empty()}, now);
  SetPodCondition(status, "Initialized", Initialization(facts), now);
  SetPodCondition(status, "Ready", containers.holds ? GateReadiness(pod) : containers, now);
  SetPodCondition(status, "ContainersReady", containers, now);
  SetPodCondition(status, "PodScheduled", {}, now);
  return status;
}

bool IsTerminal(const core::v1::Pod& pod) {
  return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
}

bool IsPodReady(const core::v1::Pod& pod) { return ConditionHolds(pod.status(), "Ready"); }

bool IsSidecar(const core::v1::Container& container) { return container.restart_policy() == "Always"; }

const core::v1::ContainerStateTerminated* LastExit(const core::v1::ContainerStatus& status) {
  if (status.state().has_terminated()) return &status.state().terminated();
  if (status.state().has_waiting() && status.last_state().has_terminated()) return &status.last_state().terminated();
  return nullptr;
}

}  // namespace skiff::containers
