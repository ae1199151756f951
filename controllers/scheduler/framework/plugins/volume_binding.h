#pragma once

#include <vector>

#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {

// A claim of the pod that is not Bound yet.
struct ClaimBinding {
  core::v1::PersistentVolumeClaim claim;
  const core::v1::PersistentVolume* volume = nullptr;  // Null if one is to be provisioned.
};

// For a node that passed the filter. The pod cannot be bound until this is empty.
std::vector<ClaimBinding> PendingClaimBindings(const IncomingPod& incoming, const ClusterState& state,
                                               const NodeInfo& node);

}  // namespace skiff::controllers::scheduler
