#include "controllers/node/plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "api/ephemeral_container.h"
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

constexpr int32_t kKilledExitCode = 137;

// One for each of the containers, in their order. Those that are missing are added.
std::vector<ContainerStatus*> StatusesOfContainers(const Pod& pod, const auto& containers,
                                                   ContainerStatuses& statuses) {
  std::map<std::string_view, ContainerStatus*> by_name;
  for (ContainerStatus& status : statuses) by_name.emplace(status.name(), &status);
  std::vector<ContainerStatus*> found;
  for (const core::v1::Container& container : containers) {
    ContainerStatus*& status = by_name[container.name()];
    if (status == nullptr) {
      status = &(*statuses.Add() = kubelet::InitialStatus(pod.spec(), container));
      kubelet::ReportResources(container, *status);
    }
    found.push_back(status);
  }
  return found;
}

// A simulated crash loop goes on whatever the restart policy says, so only a container that rests has exited.
kubelet::ContainerFacts SimulatedFacts(kubelet::ContainerRole role, const ContainerStatus& status) {
  kubelet::ContainerFacts facts = kubelet::FactsOf(role, status);
  if (!status.state().has_terminated()) facts.exit_code.reset();
  return facts;
}

// Returns how they stand then, in the order in which they start. None does until the pod's volumes are mounted.
std::vector<kubelet::ContainerFacts> AdvanceContainers(PodMoment& moment, bool mounted, PodStatus& status) {
  const core::v1::PodSpec& spec = moment.pod.spec();
  std::vector<std::pair<const core::v1::Container*, ContainerStatus*>> containers;
  std::vector<kubelet::ContainerFacts> facts;
  const auto add = [&](const auto& declared, ContainerStatuses& statuses, bool init) {
    auto container = declared.begin();
    for (ContainerStatus* state : StatusesOfContainers(moment.pod, declared, statuses)) {
      facts.push_back(SimulatedFacts(init ? kubelet::InitRoleOf(*container) : kubelet::ContainerRole::kMain, *state));
      containers.emplace_back(&*container++, state);
    }
  };
  add(spec.init_containers(), *status.mutable_init_container_statuses(), true);
  add(spec.containers(), *status.mutable_container_statuses(), false);

  const bool initialized = kubelet::WasInitialized(facts);
  size_t latest = 0;  // That could start. Those before it hold up nobody.
  for (size_t i = 0; mounted && i < containers.size(); ++i) {
    if (!kubelet::MayStart(std::span(facts).subspan(latest), i - latest, initialized)) continue;
    latest = i;
    const auto [container, state] = containers[i];
    AdvanceContainer(*container, facts[i].role, moment, *state);
    facts[i] = SimulatedFacts(facts[i].role, *state);
  }
  std::vector<core::v1::Container> ephemeral;
  for (const core::v1::EphemeralContainer& each : spec.ephemeral_containers())
    ephemeral.push_back(api::AsContainer(each));
  const auto states = StatusesOfContainers(moment.pod, ephemeral, *status.mutable_ephemeral_container_statuses());
  for (size_t i = 0; mounted && i < states.size(); ++i) AdvanceEphemeralContainer(ephemeral[i], moment, *states[i]);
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

// Whether they had started or not.
void KillContainers(const Pod& pod, PodStatus& status, Time now) {
  for (ContainerStatus* each :
       StatusesOfContainers(pod, pod.spec().containers(), *status.mutable_container_statuses())) {
    ContainerStatus& state = *each;
    if (state.state().has_terminated()) continue;
    const bool was_running = state.state().has_running();
    kubelet::SetTerminated(state, kubelet::ContainerRole::kMain, kubelet::ExitWith(kKilledExitCode, now));
    if (!was_running) state.mutable_state()->mutable_terminated()->clear_started_at();
  }
}

// Stops whatever still runs.
Pod EndedPod(const Pod& pod, bool killed, Time now) {
  Pod ended = pod;
  PodStatus& status = *ended.mutable_status();
  if (killed) KillContainers(pod, status, now);
  StopRunningContainers(*status.mutable_init_container_statuses(), now);
  StopRunningContainers(*status.mutable_container_statuses(), now);
  StopRunningContainers(*status.mutable_ephemeral_container_statuses(), now);
  status.set_phase(std::string(kubelet::PhaseOf(status, /*finished=*/true)));
  SetReadiness(pod, status, now);
  return ended;
}

void AssignPodAddresses(const Pod& pod, const PodSurroundings& surroundings, bool mounted, PodStatus& status) {
  const std::string& host_ip = surroundings.host_ip;
  if (status.host_ip().empty()) {
    status.set_host_ip(host_ip);
    status.add_host_ips()->set_ip(host_ip);
  }
  if (status.pod_ip().empty() && mounted) {
    status.set_pod_ip(pod.spec().host_network() ? host_ip : surroundings.pod_ip);
    status.add_pod_ips()->set_ip(status.pod_ip());
  }
}

void SumUpContainers(const Pod& pod, std::span<const kubelet::ContainerFacts> containers, PodStatus& status, Time now) {
  if (!status.has_start_time()) *status.mutable_start_time() = api::Timestamp(now);
  status.set_phase(std::string(kubelet::PhaseOf(status, kubelet::IsFinished(pod.spec().restart_policy(), containers))));
  if (kubelet::IsTerminal(status)) {
    StopRunningContainers(*status.mutable_init_container_statuses(), now);
    StopRunningContainers(*status.mutable_ephemeral_container_statuses(), now);
  }
  status.set_observed_generation(pod.metadata().generation());
  auto& conditions = *status.mutable_conditions();
  const bool initialized = kubelet::WasInitialized(containers) || kubelet::IsInitComplete(containers);
  const bool sandbox_runs = !status.pod_ip().empty() && !kubelet::IsTerminal(status);
  api::SetCondition(conditions, kubelet::ScheduledCondition(), now);
  api::SetCondition(conditions, kubelet::ReadyToStartContainersCondition(sandbox_runs), now);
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
  // The last state is worth a write only where it may be read: of a Job's pod, or of one that a finalizer keeps.
  const bool of_job = api::IsJobPod(metadata);
  if ((of_job || !metadata.finalizers().empty()) && !kubelet::IsTerminal(pod.status())) {
    plan.Then(
        UpdateStatus(EndedPod(pod, /*killed=*/of_job, now), "the pod is being deleted: its containers have stopped"));
  }
  if (grace > 0) {
    Action removal = Delete(pod, "its containers have stopped, so the grace period can end");
    removal.request.delete_options.set_grace_period_seconds(0);
    plan.Then(std::move(removal));
  }
  return plan;
}

Plan PlanDeadlineExceeded(const Pod& pod, Time now) {
  const std::string why = fmt::format("the pod has been active for the {} that activeDeadlineSeconds allows",
                                      Count(pod.spec().active_deadline_seconds(), "second"));
  Pod ended = EndedPod(pod, /*killed=*/true, now);
  ended.mutable_status()->set_reason("DeadlineExceeded");
  ended.mutable_status()->set_message(why);
  return PlanOf(UpdateStatus(ended, why).WithEvent(NormalEvent("DeadlineExceeded", why)));
}

// Holds up what a kubelet would. Returns the failure to mount a volume, if there is one.
std::optional<Event> AwaitMissingConfig(std::span<const MissingConfig> missing, PodMoment& moment, PodMemory& memory) {
  std::optional<Event> failed_mount;
  for (const MissingConfig& config : missing) {
    memory.awaited.push_back(config.source);
    if (config.volume.empty()) {
      moment.config_errors.emplace(config.container, config.message);
    } else if (!failed_mount && moment.pod.status().pod_ip().empty()) {
      failed_mount = WarningEvent(
          "FailedMount", fmt::format(R"(the volume "{}" cannot be mounted: {})", config.volume, config.message));
    }
  }
  return failed_mount;
}

void WarnAtPodStart(const api::PodScript& script, std::span<const MissingConfig> missing, std::vector<Event>& events) {
  for (const std::string& mistake : script.mistakes) events.push_back(WarningEvent("InvalidAnnotation", mistake));
  if (script.strict || missing.empty()) return;
  std::vector<std::string_view> messages;
  std::set<std::string_view> seen;
  for (const MissingConfig& config : missing) {
    if (seen.insert(config.message).second) messages.push_back(config.message);
  }
  events.push_back(
      WarningEvent("WouldNotStart", fmt::format("a kubelet would not start this pod: {}", fmt::join(messages, "; "))));
}

// Whether the pod's readiness can change though its containers do not.
bool MayBeReadyAnew(const Pod& pod) {
  const core::v1::PodCondition* ready = api::FindCondition(pod.status().conditions(), "Ready");
  return !pod.spec().readiness_gates().empty() || (ready != nullptr && ready->reason() == kubelet::kNodeNotReady);
}

}  // namespace

Plan PlanSimulatedPod(const Pod& pod, const PodSurroundings& surroundings, PodMemory& memory, Time now) {
  api::PodScript script = api::ReadPodScript(pod.metadata(), surroundings.defaults);
  if (pod.metadata().has_deletion_timestamp()) return PlanPodStop(pod, script, memory, now);
  if (kubelet::IsTerminal(pod.status())) return {};
  if (surroundings.jobs_end && !script.exit_after && !script.never_exits && api::RunsToCompletion(pod.metadata()))
    script.exit_after = Duration::zero();

  PodMoment moment{script, pod, now, memory.last_change};
  if (pod.spec().has_active_deadline_seconds() && pod.status().has_start_time() &&
      moment.HasPassed(pod.status().start_time(), std::chrono::seconds(pod.spec().active_deadline_seconds()))) {
    return PlanDeadlineExceeded(pod, now);
  }
  const std::optional<Event> failed_mount =
      script.strict ? AwaitMissingConfig(surroundings.missing, moment, memory) : std::nullopt;
  PodStatus status = pod.status();
  const std::string before = api::Encode(status);
  memory.awaits_room = ResizeContainers(surroundings.room, moment, status);
  if (status.observed_generation() != 0) status.set_observed_generation(pod.metadata().generation());
  const std::vector<kubelet::ContainerFacts> containers = AdvanceContainers(moment, !failed_mount, status);
  if (MayBeReadyAnew(pod)) SetReadiness(pod, status, now);
  memory.last_change = moment.last_change;
  Plan plan{.events = std::move(moment.events), .again_at = moment.next_change};
  if (api::Encode(status) == before) return plan;

  if (!status.has_start_time()) WarnAtPodStart(script, surroundings.missing, plan.events);
  if (failed_mount) plan.events.push_back(*failed_mount);
  AssignPodAddresses(pod, surroundings, !failed_mount, status);
  SumUpContainers(pod, containers, status, now);
  std::string why = failed_mount ? failed_mount->message : ExplainPodStatus(status);
  Pod updated = pod;
  *updated.mutable_status() = std::move(status);
  plan.Then(UpdateStatus(updated, std::move(why)));
  return plan;
}

}  // namespace skiff::controllers
