#pragma once

#include <string>
#include <vector>

#include "controllers/scheduler/framework/plugins/volume_binding.h"
#include "controllers/scheduler/preemption.h"

namespace skiff::controllers::scheduler {

// It points into the state, and holds until that changes.
struct Decision {
  const NodeInfo* node = nullptr;  // Null if the pod fits nowhere.
  std::vector<ClaimBinding> pending_claims;

  // Without a node:
  std::string message;  // Counts the nodes by cause.
  unsigned blockers = 0;
  Preemption preemption;
};

// Where the pod goes. It must not be in the state itself.
Decision Schedule(const IncomingPod& incoming, const ClusterState& state);

}  // namespace skiff::controllers::scheduler
