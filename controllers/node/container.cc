#include "controllers/node/container.h"

#include <algorithm>

#include "kubelet/restart.h"

namespace skiff::controllers {
namespace {

using core::v1::Container;
using core::v1::ContainerStatus;

// The pod's annotations are about its main containers; only an image's tag can trouble the others.
const api::PodScript& ScriptFor(kubelet::ContainerRole role, const PodMoment& moment) {
  static const api::PodScript kUntroubled;
  return role == kubelet::ContainerRole::kMain ? moment.script : kUntroubled;
}

void StartContainer(const Container& container, const PodMoment& moment, ContainerStatus& status) {
  const int32_t restarts = kubelet::NextRestartCount(status);
  kubelet::SetRunning(status, fmt::format("sim://{}-{}-{}", moment.pod.metadata().uid(), container.name(), restarts),
                      restarts, moment.now);
  status.set_started(true);
}

// The container has just stopped, and is to run again. Its restart count is all that is known of earlier failures.
void RestartContainer(const Container& container, PodMoment& moment, ContainerStatus& status) {
  const Duration delay = kubelet::BackOff(status.restart_count());
  if (delay == Duration::zero()) return StartContainer(container, moment, status);
  moment.events.push_back(
      WarningEvent("BackOff", kubelet::SetCrashLoopBackOff(status, moment.pod.metadata().name(), delay)));
}

void FailToPull(const Container& container, PodMoment& moment, ContainerStatus& status) {
  if (status.state().waiting().reason() == kubelet::kImagePullBackOff) return;
  kubelet::SetImagePullBackOff(status, container.image());
  moment.events.push_back(
      WarningEvent("Failed", fmt::format(R"(Failed to pull image "{}": the fault is simulated)", container.image())));
}

void FailToConfigure(const std::string& error, PodMoment& moment, ContainerStatus& status) {
  if (status.state().waiting().message() == error) return;
  kubelet::SetWaiting(status, "CreateContainerConfigError", error);
  moment.events.push_back(WarningEvent("Failed", "Error: " + error));
}

void FollowRunningContainer(const Container& container, kubelet::ContainerRole role, PodMoment& moment,
                            ContainerStatus& status) {
  const api::PodScript& script = ScriptFor(role, moment);
  const api::PodFault fault = script.FaultOf(container);
  const auto exit = [&](int32_t code) { kubelet::SetTerminated(status, role, kubelet::ExitWith(code, moment.now)); };
  if (fault == api::PodFault::kCrashLoop) {
    while (status.state().has_running()) {
      exit(script.exit_code != 0 ? script.exit_code : 1);
      RestartContainer(container, moment, status);
    }
    return;
  }
  if (role == kubelet::ContainerRole::kInit) return exit(0);
  if (script.exit_after && moment.HasPassed(status.state().running().started_at(), *script.exit_after)) {
    exit(script.exit_code);
    if (kubelet::ShouldRestart(moment.pod.spec().restart_policy(), role, script.exit_code))
      RestartContainer(container, moment, status);
    if (!status.state().has_running()) return;
  }
  status.set_ready(fault != api::PodFault::kNeverReady &&
                   (status.ready() || moment.HasPassed(status.state().running().started_at(), script.ready_after)));
}

}  // namespace

bool PodMoment::HasPassed(const meta::v1::Time& since, Duration delay) {
  Time start = std::min(api::TimeOf(since), now);
  if (last_change && api::Timestamp(*last_change).seconds() == since.seconds()) start = *last_change;
  if (start + delay <= now) return true;
  next_change = std::min(next_change.value_or(Time::max()), start + delay);
  return false;
}

void AdvanceContainer(const Container& container, kubelet::ContainerRole role, PodMoment& moment,
                      ContainerStatus& status) {
  if (status.state().has_terminated()) return;
  // A new image replaces the running container, and ends any back-off.
  if (status.image() != container.image()) {
    if (status.state().has_running()) kubelet::SetTerminated(status, role, kubelet::ExitWith(0, moment.now));
    status.set_image(container.image());
    kubelet::SetWaiting(status, "ContainerCreating", "");
  }
  if (!status.state().has_running()) {
    if (ScriptFor(role, moment).FaultOf(container) == api::PodFault::kImagePull)
      return FailToPull(container, moment, status);
    if (status.state().waiting().reason() == kubelet::kCrashLoopBackOff &&
        !moment.HasPassed(status.last_state().terminated().finished_at(), kubelet::BackOff(status.restart_count()))) {
      return;
    }
    if (const auto error = moment.config_errors.find(container.name()); error != moment.config_errors.end())
      return FailToConfigure(error->second, moment, status);
    StartContainer(container, moment, status);
    if (role == kubelet::ContainerRole::kMain) moment.last_change = moment.now;
  }
  FollowRunningContainer(container, role, moment, status);
}

void AdvanceEphemeralContainer(const Container& container, PodMoment& moment, ContainerStatus& status) {
  if (!status.state().has_waiting()) return;
  const api::PodFault fault = api::PodScript().FaultOf(container);
  if (fault == api::PodFault::kImagePull) return FailToPull(container, moment, status);
  StartContainer(container, moment, status);
  if (fault == api::PodFault::kCrashLoop)
    kubelet::SetTerminated(status, kubelet::ContainerRole::kEphemeral, kubelet::ExitWith(1, moment.now));
}

}  // namespace skiff::controllers
