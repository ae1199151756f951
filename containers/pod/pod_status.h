#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/conditions.h"
#include "base/clock.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::containers {

// What the node knows of a pod.
struct PodFacts {
  std::vector<core::v1::ContainerStatus> init_containers;
  std::vector<core::v1::ContainerStatus> containers;
  std::string address;  // Empty unless the pod's network is up.
  bool initialized = false;
  bool finished = false;  // Nothing runs, and nothing will.
  bool deadline_exceeded = false;
  std::vector<core::v1::ContainerStatus> ephemeral_containers;
  std::optional<api::ConditionUpdate> resize_pending;
  std::optional<api::ConditionUpdate> resize_in_progress;
};

// The pod's status with the node's part brought up to date. Conditions that others own are kept.
core::v1::PodStatus ComputePodStatus(const core::v1::Pod& pod, const PodFacts& facts, Time now);

}  // namespace skiff::containers
