#include "controllers/node/plan.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "controllers/node/container.h"
#include "controllers/runner/conditions.h"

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

ContainerStatus& StatusOfContainer(ContainerStatuses& statuses, const core::v1::Container& container) {
  const auto found = std::find_if(statuses.begin(), statuses.end(),
                                  [&](const ContainerStatus& status) { return status.name() == container.name(); });
  if (found != statuses.end()) return *found;
  ContainerStatus& added = *statuses.Add();
  HoldContainer(container, added);
  return added;
}

// Returns whether the init containers are through.
bool AdvanceContainers(PodMoment& moment, PodStatus& status) {
  bool initialized = true;
  for (const core::v1::Container& container : moment.pod.spec().init_containers()) {
    ContainerStatus& state = StatusOfContainer(*status.mutable_init_container_statuses(), container);
    if (!initialized) continue;
    // The pod's annotations are about its main containers; only an image's tag can trouble these.
    const api::PodScript untroubled;
    PodMoment own{untroubled, moment.pod, moment.now, moment.last_change, moment.next_change, std::move(moment.events)};
    AdvanceContainer(container, container.restart_policy() == "Always" ? ContainerRole::kSidecar : ContainerRole::kInit,
                     own, state);
    moment.next_change = own.next_change;
    moment.events = std::move(own.events);
    initialized = state.ready() || state.started();
  }
  for (const core::v1::Container& container : moment.pod.spec().containers()) {
    ContainerStatus& state = StatusOfContainer(*status.mutable_container_statuses(), container);
    if (initialized) AdvanceContainer(container, ContainerRole::kMain, moment, state);
  }
  return initialized;
}

std::string_view PhaseOfContainers(const ContainerStatuses& containers) {
  const auto any = [&](const auto& holds) { return std::any_of(containers.begin(), containers.end(), holds); };
  if (any([](const ContainerStatus& c) { return c.state().has_waiting() && !c.has_last_state(); })) return "Pending";
  if (any([](const ContainerStatus& c) { return !c.state().has_terminated(); })) return "Running";
  return any([](const ContainerStatus& c) { return c.state().terminated().exit_code() != 0; }) ? "Failed" : "Succeeded";
}

bool HasEnded(const PodStatus& status) { return status.phase() == "Succeeded" || status.phase() == "Failed"; }

void StopRunningContainers(ContainerStatuses& containers, Time now) {
  for (ContainerStatus& container : containers) {
    if (container.state().has_running()) StopContainer(container, 0, now);
  }
}

void SetReadiness(const Pod& pod, PodStatus& status, Time now) {
  std::string unready;
  for (const ContainerStatuses* containers : {&status.init_container_statuses(), &status.container_statuses()}) {
    for (const ContainerStatus& container : *containers) {
      if (!container.ready()) unready += (unready.empty() ? "" : " ") + container.name();
    }
  }
  ConditionUpdate ready{"Ready", "True"};
  if (HasEnded(status)) {
    ready = {"Ready", "False", status.phase() == "Succeeded" ? "PodCompleted" : "PodFailed"};
  } else if (!unready.empty()) {
    ready = {"Ready", "False", "ContainersNotReady", fmt::format("containers with unready status: [{}]", unready)};
  }
  ConditionUpdate containers_ready = ready;
  containers_ready.type = "ContainersReady";
  for (const core::v1::PodReadinessGate& gate : pod.spec().readiness_gates()) {
    if (ready.status != "True" || Holds(status.conditions(), gate.condition_type())) continue;
    ready = {"Ready", "False", "ReadinessGatesNotReady",
             fmt::format(R"(the readiness gate "{}" is not True)", gate.condition_type())};
  }
  SetCondition(*status.mutable_conditions(), ready, now);
  SetCondition(*status.mutable_conditions(), containers_ready, now);
}

void SumUpContainers(const Pod& pod, bool initialized, PodStatus& status, Time now) {
  if (!status.has_start_time()) *status.mutable_start_time() = api::Timestamp(now);
  if (status.host_ip().empty()) {
    status.set_host_ip(kSimulatedHostAddress);
    status.add_host_ips()->set_ip(kSimulatedHostAddress);
  }
  if (status.pod_ip().empty()) {
    status.set_pod_ip(pod.spec().host_network() ? kSimulatedHostAddress : SimulatedPodAddress(pod));
    status.add_pod_ips()->set_ip(status.pod_ip());
  }
  status.set_phase(std::string(PhaseOfContainers(status.container_statuses())));
  if (HasEnded(status)) StopRunningContainers(*status.mutable_init_container_statuses(), now);
  status.set_observed_generation(pod.metadata().generation());
  auto& conditions = *status.mutable_conditions();
  SetCondition(conditions, {"PodScheduled", "True"}, now);
  SetCondition(conditions, {"PodReadyToStartContainers", TruthOf(!HasEnded(status))}, now);
  SetCondition(conditions, {"Initialized", TruthOf(initialized), initialized ? "" : "ContainersNotInitialized"}, now);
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
  if (HasEnded(status)) return fmt::format("the containers have ended: {}", status.phase());
  return Holds(status.conditions(), "Ready") ? "the containers run and are ready"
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
  if (now < stop && !HasEnded(pod.status())) return {.again_at = stop};

  Plan plan;
  // Only a pod that a finalizer keeps would be seen in its last state.
  if (!metadata.finalizers().empty() && !HasEnded(pod.status())) {
    Pod stopped = pod;
    PodStatus& status = *stopped.mutable_status();
    StopRunningContainers(*status.mutable_init_container_statuses(), now);
    StopRunningContainers(*status.mutable_container_statuses(), now);
    const bool clean =
        !status.container_statuses().empty() && PhaseOfContainers(status.container_statuses()) == "Succeeded";
    status.set_phase(clean ? "Succeeded" : "Failed");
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
  if (HasEnded(pod.status())) return {};

  PodMoment moment{script, pod, now, memory.last_change};
  PodStatus status = pod.status();
  const std::string before = api::Encode(status);
  const bool initialized = AdvanceContainers(moment, status);
  if (!pod.spec().readiness_gates().empty()) SetReadiness(pod, status, now);
  memory.last_change = moment.last_change;
  Plan plan{.events = std::move(moment.events), .again_at = moment.next_change};
  if (api::Encode(status) == before) return plan;

  if (!status.has_start_time()) {
    for (const std::string& mistake : script.mistakes)
      plan.events.push_back(WarningEvent("InvalidAnnotation", mistake));
  }
  SumUpContainers(pod, initialized, status, now);
  std::string why = ExplainPodStatus(status);
  Pod updated = pod;
  *updated.mutable_status() = std::move(status);
  plan.Then(UpdateStatus(updated, std::move(why)));
  return plan;
}

Plan PlanSimulatedNode(const core::v1::Node* node, Time now) {
  if (node != nullptr && Holds(node->status().conditions(), "Ready")) return {};
  core::v1::Node ready = node != nullptr ? *node : core::v1::Node();
  DescribeSimulatedNode(*ready.mutable_status());
  *SetCondition(*ready.mutable_status()->mutable_conditions(),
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
