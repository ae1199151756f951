#pragma once

#include "controllers/manager.h"
#include "skiff/options.h"

namespace skiff {

inline Result<controllers::ManagerOptions> ManagerOptionsFor(const Options& options) {
  controllers::ManagerOptions manager;
  manager.controllers = SKIFF_TRY(controllers::SelectControllers(options.controllers.value_or("*")));
  manager.simulate_node = options.node == NodeKind::kSimulated;
  manager.fixes = options.fixes;
  manager.autoscaler_period = options.autoscaler_period;
  manager.lockstep = options.lockstep;
  return manager;
}

}  // namespace skiff
