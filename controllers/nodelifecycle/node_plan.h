#pragma once

#include <optional>

#include "controllers/runner/plan.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::controllers::nodelifecycle {

struct NodeFacts {
  core::v1::Node node;
  std::optional<Time> last_heartbeat;  // Nothing for a node that is known to be alive without any.
  bool any_node_ready = true;
};

// Turns the conditions of a silent node Unknown, and keeps the taints that stand for a node's state.
Plan PlanNode(NodeFacts facts, Time now);

}  // namespace skiff::controllers::nodelifecycle
