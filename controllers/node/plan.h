#pragma once

#include <optional>

#include "controllers/runner/plan.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"

// The simulated node's decisions.
namespace skiff::controllers {

// Moments that the pod's own timestamps give only to the second. Losing them costs no more than that precision.
struct PodMemory {
  std::optional<Time> last_change;
  std::optional<Time> deletion_seen;
};

// Runs the pod as its annotations direct. Writes only when a container's state changes, so it leaves alone what
// others put in the status meanwhile.
Plan PlanSimulatedPod(const core::v1::Pod& pod, PodMemory& memory, Time now);

// Creates the node if `node` is null, and else keeps it Ready.
Plan PlanSimulatedNode(const core::v1::Node* node, Time now);

}  // namespace skiff::controllers
