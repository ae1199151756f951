#include "kubelet/container_status.h"

#include <utility>

#include "api/object.h"

namespace skiff::kubelet {
namespace {

void LeaveState(core::v1::ContainerStatus& status) {
  if (status.state().has_terminated()) *status.mutable_last_state() = status.state();
  status.clear_state();
  status.set_ready(false);
  status.set_started(false);
}

bool HasRun(const core::v1::ContainerStatus& status) {
  return !status.container_id().empty() || status.has_last_state();
}

}  // namespace

ContainerRole InitRoleOf(const core::v1::Container& container) {
  return container.restart_policy() == "Always" ? ContainerRole::kSidecar : ContainerRole::kInit;
}

ContainerFacts FactsOf(ContainerRole role, const core::v1::ContainerStatus& status) {
  ContainerFacts facts{
      .role = role, .has_run = HasRun(status), .started = status.started(), .active = status.state().has_running()};
  if (const core::v1::ContainerStateTerminated* exit = LastExit(status)) facts.exit_code = exit->exit_code();
  return facts;
}

const core::v1::ContainerStateTerminated* LastExit(const core::v1::ContainerStatus& status) {
  if (status.state().has_terminated()) return &status.state().terminated();
  if (status.state().has_waiting() && status.last_state().has_terminated()) return &status.last_state().terminated();
  return nullptr;
}

int32_t NextRestartCount(const core::v1::ContainerStatus& status) {
  return status.restart_count() + (HasRun(status) && status.restart_count() < INT32_MAX ? 1 : 0);
}

core::v1::ContainerStatus InitialStatus(const core::v1::PodSpec& pod, const core::v1::Container& container) {
  core::v1::ContainerStatus status;
  status.set_name(container.name());
  status.set_image(container.image());
  SetWaiting(status, pod.init_containers().empty() ? "ContainerCreating" : "PodInitializing", "");
  return status;
}

void SetWaiting(core::v1::ContainerStatus& status, std::string reason, std::string message) {
  LeaveState(status);
  status.mutable_state()->mutable_waiting()->set_reason(std::move(reason));
  status.mutable_state()->mutable_waiting()->set_message(std::move(message));
}

void SetRunning(core::v1::ContainerStatus& status, std::string container_id, int32_t restart_count, Time now) {
  LeaveState(status);
  *status.mutable_state()->mutable_running()->mutable_started_at() = api::Timestamp(now);
  status.set_container_id(std::move(container_id));
  status.set_restart_count(restart_count);
}

core::v1::ContainerStateTerminated ExitWith(int32_t code, Time now) {
  core::v1::ContainerStateTerminated exit;
  exit.set_exit_code(code);
  exit.set_reason(code == 0 ? "Completed" : "Error");
  *exit.mutable_finished_at() = api::Timestamp(now);
  return exit;
}

void SetTerminated(core::v1::ContainerStatus& status, ContainerRole role, core::v1::ContainerStateTerminated exit) {
  *exit.mutable_started_at() = status.state().running().started_at();
  exit.set_container_id(status.container_id());
  status.clear_state();
  status.set_ready(role == ContainerRole::kInit && exit.exit_code() == 0);
  status.set_started(false);
  *status.mutable_state()->mutable_terminated() = std::move(exit);
}

void CancelRestart(core::v1::ContainerStatus& status) {
  if (!status.state().has_waiting() || LastExit(status) == nullptr) return;
  *status.mutable_state() = status.last_state();
  status.clear_last_state();
}

}  // namespace skiff::kubelet
