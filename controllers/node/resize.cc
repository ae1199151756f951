#include "controllers/node/resize.h"

#include <algorithm>
#include <optional>

#include "api/conditions.h"
#include "api/pod_resources.h"

namespace skiff::controllers {
namespace {

constexpr std::string_view kResizePending = "PodResizePending";

// Calls visit(container, its status) for each container that has one.
void ForEachReportedContainer(auto& containers, auto& statuses, const auto& visit) {
  for (auto& container : containers) {
    const auto status = std::ranges::find(statuses, container.name(), &core::v1::ContainerStatus::name);
    if (status != statuses.end()) visit(container, *status);
  }
}

bool IsResized(const core::v1::Container& container, const core::v1::ContainerStatus& status,
               std::string_view resource) {
  const auto differs = [&](const api::QuantityMap& asked, const api::QuantityMap& held) {
    return api::ResourceList(asked).Get(resource) != api::ResourceList(held).Get(resource);
  };
  return status.has_resources() && (differs(container.resources().requests(), status.resources().requests()) ||
                                    differs(container.resources().limits(), status.resources().limits()));
}

std::optional<api::ConditionUpdate> ObstacleToResize(const core::v1::Pod& pod, const NodeRoom& room) {
  const api::ResourceList wanted = api::PodRequests(pod.spec());
  const api::ResourceList held = AllocatedRequests(pod);
  std::optional<api::ConditionUpdate> obstacle;
  for (const std::string_view name : {"cpu", "memory"}) {
    const api::ResourceQuantity amount = wanted.Get(name);
    const api::ResourceQuantity capacity = room.allocatable.Get(name);
    if (amount <= held.Get(name)) continue;
    const auto lacking = [&](std::string_view reason, std::string_view what) {
      return api::ConditionUpdate{kResizePending, "True", reason,
                                  fmt::format("Node didn't have enough {}: {}, requested: {}, capacity: {}", what, name,
                                              amount.Text(), capacity.Text())};
    };
    if (amount > capacity) return lacking("Infeasible", "capacity");
    if (amount + room.allocated_to_others.Get(name) > capacity) obstacle = lacking("Deferred", "resource");
  }
  return obstacle;
}

void ResizeContainer(const core::v1::Container& container, Time now, core::v1::ContainerStatus& status) {
  const bool restarts = std::ranges::any_of(container.resize_policy(), [&](const auto& policy) {
    return policy.restart_policy() == "RestartContainer" && IsResized(container, status, policy.resource_name());
  });
  if (restarts && status.state().has_running()) {
    kubelet::SetTerminated(status, kubelet::ContainerRole::kMain, kubelet::ExitWith(0, now));
    kubelet::SetWaiting(status, "ContainerCreating", "");
  }
  ReportResources(container, status);
}

}  // namespace

bool AwaitsResize(const core::v1::Pod& pod) {
  if (pod.metadata().generation() <= 1) return false;
  bool awaits = false;
  const auto compare = [&](const core::v1::Container& container, const core::v1::ContainerStatus& status) {
    awaits = awaits || IsResized(container, status, "cpu") || IsResized(container, status, "memory");
  };
  ForEachReportedContainer(pod.spec().init_containers(), pod.status().init_container_statuses(), compare);
  ForEachReportedContainer(pod.spec().containers(), pod.status().container_statuses(), compare);
  return awaits;
}

api::ResourceList AllocatedRequests(const core::v1::Pod& pod) {
  core::v1::PodSpec spec = pod.spec();
  const auto take = [](core::v1::Container& container, const core::v1::ContainerStatus& status) {
    if (status.has_resources()) *container.mutable_resources() = status.resources();
  };
  ForEachReportedContainer(*spec.mutable_init_containers(), pod.status().init_container_statuses(), take);
  ForEachReportedContainer(*spec.mutable_containers(), pod.status().container_statuses(), take);
  return api::PodRequests(spec);
}

void ReportResources(const core::v1::Container& container, core::v1::ContainerStatus& status) {
  *status.mutable_resources() = container.resources();
  *status.mutable_allocated_resources() = container.resources().requests();
}

bool ResizeContainers(const NodeRoom& room, PodMoment& moment, core::v1::PodStatus& status) {
  const core::v1::Pod& pod = moment.pod;
  if (AwaitsResize(pod)) {
    if (const std::optional<api::ConditionUpdate> obstacle = ObstacleToResize(pod, room)) {
      const core::v1::PodCondition* known = api::FindCondition(status.conditions(), kResizePending);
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
  api::RemoveCondition(*status.mutable_conditions(), kResizePending);
  const auto resize = [&](const core::v1::Container& container, core::v1::ContainerStatus& state) {
    ResizeContainer(container, moment.now, state);
  };
  ForEachReportedContainer(pod.spec().init_containers(), *status.mutable_init_container_statuses(), resize);
  ForEachReportedContainer(pod.spec().containers(), *status.mutable_container_statuses(), resize);
  return false;
}

}  // namespace skiff::controllers
