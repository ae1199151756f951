#pragma once

#include "controllers/manager.h"
#include "skiff/options.h"

namespace skiff {

inline Result<controllers::ManagerOptions> ManagerOptionsFor(const Options& options) {
  constexpr int kMaxNodes = 5000;
  if (options.nodes < 1 || options.nodes > kMaxNodes)
    return Fail(Reason::kBadRequest, "--nodes must be from 1 to {}", kMaxNodes);
  if (options.nodes > 1 && options.node != NodeKind::kSimulated)
    return Fail(Reason::kBadRequest, "--nodes makes simulated nodes, so it needs --node sim");
  if (options.max_replicas < 1) return Fail(Reason::kBadRequest, "--max-replicas must be 1 or more");
  controllers::ManagerOptions manager;
  manager.max_replicas = options.max_replicas;
  manager.controllers = SKIFF_TRY(controllers::SelectControllers(options.controllers.value_or("*")));
  manager.simulate_node = options.node == NodeKind::kSimulated;
  manager.fixes = options.fixes;
  manager.autoscaler_period = options.autoscaler_period;
  manager.lockstep = options.lockstep;
  manager.nodes = options.nodes;
  manager.namespace_quiet_period = options.namespace_quiet_period;
  return manager;
}

}  // namespace skiff
