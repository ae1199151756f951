#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "controllers/runner/plan.h"
#include "proto/apps/v1/deployment.pb.h"

namespace skiff::controllers {

// All that one pass over a Deployment looks at.
struct DeploymentState {
  apps::v1::Deployment deployment;
  std::vector<apps::v1::ReplicaSet> sets;  // Those that it controls.
  // Whatever has the name of its saved revision, whoever that belongs to.
  std::optional<apps::v1::ControllerRevision> saved;
  bool fixes = true;
  // It or its namespace is being deleted, so only its status may change.
  bool leaving = false;
  std::function<bool(std::string_view name)> is_set_name_taken;
  std::function<bool(const apps::v1::ReplicaSet& set)> has_unfinished_pods;
};

// One small step toward what the Deployment asks for, and a report on how things stand.
Plan PlanDeployment(DeploymentState state, Time now);

}  // namespace skiff::controllers
