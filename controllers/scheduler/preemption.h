#pragma once

#include <vector>

#include "controllers/scheduler/profile.h"

namespace skiff::controllers::scheduler {

struct Preemption {
  const NodeInfo* node = nullptr;  // Null if no node would do.
  std::vector<const PlacedPod*> victims;
  unsigned blockers = 0;  // What still stood in the way on nodes that would not do.
};

bool MayPreempt(const core::v1::PodSpec& spec);

// The least harmful way to make room on one of the nodes, by removing pods of lower priority. Disruption budgets are
// kept if they can be. A pod whose earlier victims are still stopping keeps its node, and takes no more.
Preemption Preempt(const IncomingPod& incoming, const ClusterState& state, Filters& filters, NodeList nodes);

}  // namespace skiff::controllers::scheduler
