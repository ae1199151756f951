#include "controllers/node/container.h"

#include <algorithm>
#include <chrono>

namespace skiff::controllers {
namespace {

using core::v1::Container;
using core::v1::ContainerStatus;

constexpr char kCrashLoopBackOff[] = "CrashLoopBackOff";

// The kubelet's: the first restart comes at once, and later ones after 10 s, 20 s and so on up to five minutes.
Duration RestartDelay(int32_t restarts) {
  constexpr int kMaxDoublings = 5;
  if (restarts <= 0) return Duration::zero();
  return std::min<Duration>(std::chrono::seconds(10 << std::min(restarts - 1, kMaxDoublings)), std::chrono::minutes(5));
}

void MakeWait(ContainerStatus& status, std::string reason, std::string message) {
  status.clear_state();
  status.mutable_state()->mutable_waiting()->set_reason(std::move(reason));
  status.mutable_state()->mutable_waiting()->set_message(std::move(message));
  status.set_ready(false);
  status.set_started(false);
}

void StartContainer(const Container& container, const PodMoment& moment, ContainerStatus& status) {
  if (status.has_last_state() && status.restart_count() < INT32_MAX)
    status.set_restart_count(status.restart_count() + 1);
  status.clear_state();
  *status.mutable_state()->mutable_running()->mutable_started_at() = api::Timestamp(moment.now);
  status.set_started(true);
  status.set_container_id(
      fmt::format("sim://{}-{}-{}", moment.pod.metadata().uid(), container.name(), status.restart_count()));
}

// The container has just stopped, and is to run again.
void RestartContainer(const Container& container, PodMoment& moment, ContainerStatus& status) {
  *status.mutable_last_state() = status.state();
  const Duration delay = RestartDelay(status.restart_count());
  if (delay == Duration::zero()) return StartContainer(container, moment, status);
  MakeWait(status, kCrashLoopBackOff,
           fmt::format("back-off {} restarting failed container={} pod={}", FormatDuration(delay), container.name(),
                       moment.pod.metadata().name()));
  moment.events.push_back(WarningEvent("BackOff", fmt::format("Back-off restarting failed container {} in pod {}",
                                                              container.name(), moment.pod.metadata().name())));
}

void FailToPull(const Container& container, PodMoment& moment, ContainerStatus& status) {
  if (status.state().waiting().reason() == "ImagePullBackOff") return;
  MakeWait(status, "ImagePullBackOff", fmt::format(R"(Back-off pulling image "{}")", container.image()));
  moment.events.push_back(
      WarningEvent("Failed", fmt::format(R"(Failed to pull image "{}": the fault is simulated)", container.image())));
}

void FollowRunningContainer(const Container& container, ContainerRole role, PodMoment& moment,
                            ContainerStatus& status) {
  const api::PodScript& script = moment.script;
  const api::PodFault fault = script.FaultOf(container);
  if (fault == api::PodFault::kCrashLoop) {
    while (status.state().has_running()) {
      StopContainer(status, script.exit_code != 0 ? script.exit_code : 1, moment.now);
      RestartContainer(container, moment, status);
    }
    return;
  }
  if (role == ContainerRole::kInit) {
    StopContainer(status, 0, moment.now);
    status.set_ready(true);
    return;
  }
  if (role == ContainerRole::kMain && script.exit_after &&
      moment.HasPassed(status.state().running().started_at(), *script.exit_after)) {
    StopContainer(status, script.exit_code, moment.now);
    const std::string& policy = moment.pod.spec().restart_policy();
    if (policy == "Always" || (policy == "OnFailure" && script.exit_code != 0))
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

void AdvanceContainer(const Container& container, ContainerRole role, PodMoment& moment, ContainerStatus& status) {
  if (status.state().has_terminated()) return;
  // A new image replaces the running container, and ends any back-off.
  if (status.image() != container.image()) {
    if (status.state().has_running()) {
      StopContainer(status, 0, moment.now);
      *status.mutable_last_state() = status.state();
    }
    HoldContainer(container, status);
  }
  if (!status.state().has_running()) {
    if (moment.script.FaultOf(container) == api::PodFault::kImagePull) return FailToPull(container, moment, status);
    if (status.state().waiting().reason() == kCrashLoopBackOff &&
        !moment.HasPassed(status.last_state().terminated().finished_at(), RestartDelay(status.restart_count()))) {
      return;
    }
    StartContainer(container, moment, status);
    moment.last_change = moment.now;
  }
  FollowRunningContainer(container, role, moment, status);
}

void HoldContainer(const Container& container, ContainerStatus& status) {
  status.set_name(container.name());
  status.set_image(container.image());
  MakeWait(status, "PodInitializing", "");
}

void StopContainer(ContainerStatus& status, int32_t exit_code, Time now) {
  core::v1::ContainerState stopped;
  core::v1::ContainerStateTerminated& end = *stopped.mutable_terminated();
  end.set_exit_code(exit_code);
  end.set_reason(exit_code == 0 ? "Completed" : "Error");
  *end.mutable_started_at() = status.state().running().started_at();
  *end.mutable_finished_at() = api::Timestamp(now);
  end.set_container_id(status.container_id());
  *status.mutable_state() = std::move(stopped);
  status.set_ready(false);
  status.set_started(false);
}

}  // namespace skiff::controllers
