#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

#include "api/conditions.h"
#include "api/resource_list.h"
#include "proto/core/v1/pod.pb.h"

// Whether a pod can be resized in place. A container's status has the resources that it holds.
namespace skiff::kubelet {

inline constexpr std::string_view kResizePending = "PodResizePending";
inline constexpr std::string_view kResizeInProgress = "PodResizeInProgress";

// Calls visit(container, its status) for each container that has one.
void ForEachReportedContainer(auto& containers, auto& statuses, const auto& visit) {
  std::map<std::string_view, decltype(&*statuses.begin())> by_name;
  for (auto& status : statuses) by_name.emplace(status.name(), &status);
  for (auto& container : containers) {
    if (const auto status = by_name.find(container.name()); status != by_name.end()) visit(container, *status->second);
  }
}

// Whether it asks for other CPU or memory than it holds.
bool AwaitsResize(const core::v1::Container& container, const core::v1::ContainerStatus& status);
bool AwaitsResize(const core::v1::Pod& pod);
// Whether its resizePolicy wants a restart for that.
bool RestartsToResize(const core::v1::Container& container, const core::v1::ContainerStatus& status);
// Says that it holds what it asks for.
void ReportResources(const core::v1::Container& container, core::v1::ContainerStatus& status);

// What the node has set aside for the pod, which is not yet what a pending resize asks.
api::ResourceList AllocatedRequests(const core::v1::Pod& pod);

struct NodeRoom {
  api::ResourceList allocatable;
  api::ResourceList allocated_to_others;
};

// The condition kResizePending, unless the node has room: "Deferred" if other pods may yet make it, else "Infeasible".
std::optional<api::ConditionUpdate> ObstacleToResize(const core::v1::Pod& pod, const NodeRoom& room);

}  // namespace skiff::kubelet
