#pragma once

#include "controllers/node/container.h"
#include "kubelet/resize.h"

// How a simulated node resizes a pod in place.
namespace skiff::controllers {

// Gives the containers what the spec asks, and stops those whose policy wants a restart for it. If there is no room,
// the condition PodResizePending says why. Returns whether the resize waits for other pods to make room.
bool ResizeContainers(const kubelet::NodeRoom& room, PodMoment& moment, core::v1::PodStatus& status);

}  // namespace skiff::controllers
