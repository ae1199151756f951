#pragma once

#include "api/resource_list.h"
#include "controllers/node/container.h"

// How a simulated node resizes a pod in place.
namespace skiff::controllers {

// Whether the spec gives a container other resources than its node has.
bool AwaitsResize(const core::v1::Pod& pod);
// What the node has set aside for the pod, which is not yet what a pending resize asks.
api::ResourceList AllocatedRequests(const core::v1::Pod& pod);

struct NodeRoom {
  api::ResourceList allocatable;
  api::ResourceList allocated_to_others;
};

void ReportResources(const core::v1::Container& container, core::v1::ContainerStatus& status);

// Gives the containers what the spec asks, and stops those whose policy wants a restart for it. If there is no room,
// the condition PodResizePending says why. Returns whether the resize waits for other pods to make room.
bool ResizeContainers(const NodeRoom& room, PodMoment& moment, core::v1::PodStatus& status);

}  // namespace skiff::controllers
