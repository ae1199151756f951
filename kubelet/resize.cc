#include "kubelet/resize.h"

#include "api/pod_resources.h"

namespace skiff::kubelet {
namespace {

bool IsResized(const core::v1::Container& container, const core::v1::ContainerStatus& status,
               std::string_view resource) {
  const auto differs = [&](const api::QuantityMap& asked, const api::QuantityMap& held) {
    return api::ResourceList(asked).Get(resource) != api::ResourceList(held).Get(resource);
  };
  return status.has_resources() && (differs(container.resources().requests(), status.resources().requests()) ||
                                    differs(container.resources().limits(), status.resources().limits()));
}

}  // namespace

bool AwaitsResize(const core::v1::Container& container, const core::v1::ContainerStatus& status) {
  return IsResized(container, status, "cpu") || IsResized(container, status, "memory");
}

bool RestartsToResize(const core::v1::Container& container, const core::v1::ContainerStatus& status) {
  return std::ranges::any_of(container.resize_policy(), [&](const auto& policy) {
    return policy.restart_policy() == "RestartContainer" && IsResized(container, status, policy.resource_name());
  });
}

bool AwaitsResize(const core::v1::Pod& pod) {
  if (pod.metadata().generation() <= 1) return false;
  bool awaits = false;
  const auto compare = [&](const core::v1::Container& container, const core::v1::ContainerStatus& status) {
    awaits = awaits || AwaitsResize(container, status);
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

}  // namespace skiff::kubelet
