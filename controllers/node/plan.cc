#include "controllers/node/plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "controllers/node/container.h"
#include "kubelet/init_order.h"
#include "kubelet/pod_conditions.h"
#include "kubelet/pod_phase.h"

namespace skiff::controllers {
namespace {

using core::v1::ContainerStatus;
using core::v1::Pod;
using core::v1::PodStatus;
using ContainerStatuses = google::protobuf::RepeatedPtrField<ContainerStatus>;

constexpr char kSimulatedHostAddress[] = "127.0.0.1";

// Within 10.128.0.0/9. No two pods have the same resourceVersion, so neighbours in time get different addresses.
std::string SimulatedPodAddress(const Pod& pod) {
  const int64_t number = ParseInteger(pod.metadata().resource_version()).value_or(0);
  return fmt::format("10.{}.{}.{}", 128 + number / 254 / 256 % 128, number / 254 % 256, 1 + number % 254);
}

ContainerStatus& StatusOfContainer(const Pod& pod, const core::v1::Container& container, ContainerStatuses& statuses) {
  const auto found = std::find_if(statuses.begin(), statuses.end(),
                                  [&](const ContainerStatus& status) { return status.name() == container.name(); });
  return found != statuses.end() ? *found : *statuses.Add() = kubelet::InitialStatus(pod.spec(), container);
}

// A simulated crash loop goes on whatever the restart policy says, so only a container that rests has exited.
kubelet::ContainerFacts SimulatedFacts(kubelet::ContainerRole role, const ContainerStatus& status) {
  kubelet::ContainerFacts facts = kubelet::FactsOf(role, status);
  if (!status.state().has_terminated()) facts.exit_code.reset();
  return facts;
}

// Returns how they stand then, in the order in which they start.
std::vector<kubelet::ContainerFacts> AdvanceContainers(PodMoment& moment, PodStatus& status) {
  const core::v1::PodSpec& spec = moment.pod.spec();
  std::vector<std::pair<const core::v1::Container*, ContainerStatus*>> containers;
  std::vector<kubelet::ContainerFacts> facts;
  const auto add = [&](const core::v1::Container& container, kubelet::ContainerRole role, ContainerStatuses& statuses) {
    containers.emplace_back(&container, &StatusOfContainer(moment.pod, container, statuses));
    facts.push_back(SimulatedFacts(role, *containers.back().second));
  };
  for (const core::v1::Container& container : spec.init_containers())
    add(container, kubelet::InitRoleOf(container), *status.mutable_init_container_statuses());
  for (const core::v1::Container& container : spec.containers())
    add(container, kubelet::ContainerRole::kMain, *status.mutable_container_statuses());

  const bool initialized = kubelet::WasInitialized(facts);
  for (size_t i = 0; i < containers.size(); ++i) {
    if (!kubelet::MayStart(facts, i, initialized)) continue;
    const auto [container, state] = containers[i];
    AdvanceContainer(*container, facts[i].role, moment, *state);
    facts[i] = SimulatedFacts(facts[i].role, *state);
  }
  return facts;
}

void StopRunningContainers(ContainerStatuses& containers, Time now) {
  for (ContainerStatus& container : containers) {
    if (container.state().has_running())
      kubelet::SetTerminated(container, kubelet::ContainerRole::kMain, kubelet::ExitWith(0, now));
  }
}

void SetReadiness(const Pod& pod, PodStatus& status, Time now) {
  api::SetCondition(*status.mutable_conditions(), kubelet::ReadyCondition(pod.spec(), status), now);
  api::SetCondition(*status.mutable_conditions(), kubelet::ContainersReadyCondition(pod.spec(), status), now);
}

void SumUpContainers(const Pod& pod, std::span<const kubelet::ContainerFacts> containers, PodStatus& status, Time now) {
  if (!status.has_start_time()) *status.mutable_start_time() = api::Timestamp(now);
  if (status.host_ip().empty()) {
    status.set_host_ip(kSimulatedHostAddress);
    status.add_host_ips()->set_ip(kSimulatedHostAddress);
  }
  if (status.pod_ip().empty()) {
    status.set_pod_ip(pod.spec().host_network() ? kSimulatedHostAddress : SimulatedPodAddress(pod));
    status.add_pod_ips()->set_ip(status.pod_ip());
  }
  status.set_phase(std::string(kubelet::PhaseOf(status, kubelet::IsFinished(pod.spec().restart_policy(), containers))));
  if (kubelet::IsTerminal(status)) StopRunningContainers(*status.mutable_init_container_statuses(), now);
  status.set_observed_generation(pod.metadata().generation());
  auto& conditions = *status.mutable_conditions();
  const bool initialized = kubelet::WasInitialized(containers) || kubelet::IsInitComplete(containers);
  api::SetCondition(conditions, kubelet::ScheduledCondition(), now);
  api::SetCondition(conditions, kubelet::ReadyToStartContainersCondition(!kubelet::IsTerminal(status)), now);
  api::SetCondition(conditions, kubelet::InitializedCondition(status, initialized), now);
  SetReadiness(pod, status, now);
}

std::string ExplainPodStatus(const PodStatus& status) {
  for (const ContainerStatuses* containers : {&status.init_container_statuses(), &status.container_statuses()}) {
    for (const ContainerStatus& container : *containers) {
      if (!container.state().has_waiting()) continue;
      return fmt::format("{} waits in {} after {}", container.name(), container.state().waiting().reason(),
                         Count(container.restart_count(), "restart"));
    }
  }
  if (kubelet::IsTerminal(status)) return fmt::format("the containers have ended: {}", status.phase());
  return api::Holds(status.conditions(), "Ready") ? "the containers run and are ready"
                                                  : "the containers run, but the pod is not ready";
}

Plan PlanPodStop(const Pod& pod, const api::PodScript& script, PodMemory& memory, Time now) {
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  const Time deadline = api::TimeOf(metadata.deletion_timestamp());
  const int64_t grace = metadata.deletion_grace_period_seconds();
  if (!memory.deletion_seen) {
    // The deletion timestamp is when the grace period ends. That dates a deletion from before a restart.
    meta::v1::Time asked;
    asked.set_seconds(metadata.deletion_timestamp().seconds() - grace);
    memory.deletion_seen = asked.seconds() >= api::Timestamp(now).seconds() - 1 ? now : api::TimeOf(asked);
  }
  const Time stop = std::min(*memory.deletion_seen + script.stop_after, deadline);
  if (now < stop && !kubelet::IsTerminal(pod.status())) return {.again_at = stop};

  Plan plan;
  // Only a pod that a finalizer keeps would be seen in its last state.
  if (!metadata.finalizers().empty() && !kubelet::IsTerminal(pod.status())) {
    Pod stopped = pod;
    PodStatus& status = *stopped.mutable_status();
    StopRunningContainers(*status.mutable_init_container_statuses(), now);
    StopRunningContainers(*status.mutable_container_statuses(), now);
    status.set_phase(std::string(kubelet::PhaseOf(status, /*finished=*/true)));
    SetReadiness(pod, status, now);
    plan.Then(UpdateStatus(stopped, "the pod is being deleted: its containers have stopped"));
  }
  if (grace > 0) {
    Action removal = Delete(pod, "its containers have stopped, so the grace period can end");
    removal.request.delete_options.set_grace_period_seconds(0);
    plan.Then(std::move(removal));
  }
  return plan;
}

void DescribeSimulatedNode(core::v1::NodeStatus& status) {
  for (const auto& [resource, amount] :
       {std::pair("cpu", "100k"), {"memory", "1Pi"}, {"ephemeral-storage", "1Pi"}, {"pods", "1M"}}) {
    (*status.mutable_capacity())[resource].set_text(amount);
  }
  *status.mutable_allocatable() = status.capacity();
  status.clear_addresses();
  for (const auto& [type, text] :
       {std::pair<const char*, const char*>("InternalIP", kSimulatedHostAddress), {"Hostname", api::kSimulatedNode}}) {
    core::v1::NodeAddress& address = *status.add_addresses();
    address.set_type(type);
    address.set_address(text);
  }
  core::v1::NodeSystemInfo& info = *status.mutable_node_info();
  info.set_operating_system("linux");
  info.set_architecture("amd64");
  info.set_os_image("skiff's simulated node");
  info.set_container_runtime_version("sim://1");
  info.set_kubelet_version("v1.34.0+skiff");
}

}  // namespace

Plan PlanSimulatedPod(const Pod& pod, PodMemory& memory, Time now) {
  const api::PodScript script = api::ReadPodScript(pod.metadata());
  if (pod.metadata().has_deletion_timestamp()) return PlanPodStop(pod, script, memory, now);
  if (kubelet::IsTerminal(pod.status())) return {};

  PodMoment moment{script, pod, now, memory.last_change};
  PodStatus status = pod.status();
  const std::string before = api::Encode(status);
  const std::vector<kubelet::ContainerFacts> containers = AdvanceContainers(moment, status);
  if (!pod.spec().readiness_gates().empty()) SetReadiness(pod, status, now);
  memory.last_change = moment.last_change;
  Plan plan{.events = std::move(moment.events), .again_at = moment.next_change};
  if (api::Encode(status) == before) return plan;

  if (!status.has_start_time()) {
    for (const std::string& mistake : script.mistakes)
      plan.events.push_back(WarningEvent("InvalidAnnotation", mistake));
  }
  SumUpContainers(pod, containers, status, now);
  std::string why = ExplainPodStatus(status);
  Pod updated = pod;
  *updated.mutable_status() = std::move(status);
  plan.Then(UpdateStatus(updated, std::move(why)));
  return plan;
}

Plan PlanSimulatedNode(const core::v1::Node* node, Time now) {
  if (node != nullptr && api::Holds(node->status().conditions(), "Ready")) return {};
  core::v1::Node ready = node != nullptr ? *node : core::v1::Node();
  DescribeSimulatedNode(*ready.mutable_status());
  *api::SetCondition(*ready.mutable_status()->mutable_conditions(),
                     {"Ready", "True", "KubeletReady", "the simulated node is ready"}, now)
       .mutable_last_heartbeat_time() = api::Timestamp(now);
  if (node != nullptr) return PlanOf(UpdateStatus(ready, "the simulated node is always Ready"));
  ready.mutable_metadata()->set_name(api::kSimulatedNode);
  api::StringMap& labels = *ready.mutable_metadata()->mutable_labels();
  labels["kubernetes.io/hostname"] = api::kSimulatedNode;
  labels["kubernetes.io/os"] = ready.status().node_info().operating_system();
  labels["kubernetes.io/arch"] = ready.status().node_info().architecture();
  return PlanOf(Create(ready, "the simulated node registers itself"));
}

}  // namespace skiff::controllers
