#include "controllers/node/resize.h"

#include <optional>

namespace skiff::controllers {
namespace {

void ResizeContainer(const core::v1::Container& container, Time now, core::v1::ContainerStatus& status) {
  if (status.state().has_running() && kubelet::RestartsToResize(container, status)) {
    kubelet::SetTerminated(status, kubelet::ContainerRole::kMain, kubelet::ExitWith(0, now));
    kubelet::SetWaiting(status, "ContainerCreating", "");
  }
  kubelet::ReportResources(container, status);
}

}  // namespace

bool ResizeContainers(const kubelet::NodeRoom& room, PodMoment& moment, core::v1::PodStatus& status) {
  const core::v1::Pod& pod = moment.pod;
  if (kubelet::AwaitsResize(pod)) {
    if (const std::optional<api::ConditionUpdate> obstacle = kubelet::ObstacleToResize(pod, room)) {
      const core::v1::PodCondition* known = api::FindCondition(status.conditions(), kubelet::kResizePending);
      if (known == nullptr || known->message() != obstacle->message)
        moment.events.push_back(WarningEvent(fmt::format("Resize{}", obstacle->reason), obstacle->message));
      api::SetCondition(*status.mutable_conditions(), *obstacle, moment.now)
          .set_observed_generation(pod.metadata().generation());
      return obstacle->reason == "Deferred";
    }
    moment.events.push_back(NormalEvent("ResizeCompleted", "Pod resize completed"));
  } else if (status.observed_generation() == 0 || status.observed_generation() == pod.metadata().generation()) {
    return false;
  }
  api::RemoveCondition(*status.mutable_conditions(), kubelet::kResizePending);
  const auto resize = [&](const core::v1::Container& container, core::v1::ContainerStatus& state) {
    ResizeContainer(container, moment.now, state);
  };
  kubelet::ForEachReportedContainer(pod.spec().init_containers(), *status.mutable_init_container_statuses(), resize);
  kubelet::ForEachReportedContainer(pod.spec().containers(), *status.mutable_container_statuses(), resize);
  return false;
}

}  // namespace skiff::controllers
