#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controllers/scheduler/framework/plugins/volume_binding.h"
#include "controllers/scheduler/preemption.h"

namespace skiff::controllers::scheduler {

// It points into the state, and holds until that changes.
struct Decision {
  const NodeInfo* node = nullptr;  // Null if the pod fits nowhere.
  std::vector<ClaimBinding> pending_claims;
  const NodeInfo* last_searched = nullptr;  // If the search stopped early.

  // Without a node:
  std::string message;  // Counts the nodes by cause.
  unsigned blockers = 0;
  Preemption preemption;
};

// Where the pod goes. It must not be in the state itself. In a large cluster, the search for a pod that states no
// preference starts after the named node, and stops once it has found enough that fit.
Decision Schedule(const IncomingPod& incoming, const ClusterState& state, std::string_view after);
// The same, if it can be none but these nodes. The message counts the others as not selected.
Decision ScheduleAmong(const IncomingPod& incoming, const ClusterState& state, const ClusterState::NodesByName& nodes,
                       std::string_view after);

}  // namespace skiff::controllers::scheduler
