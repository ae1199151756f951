#pragma once

#include <span>

#include "controllers/runner/options.h"
#include "controllers/runner/plan.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/core/v1/replication_controller.pb.h"

namespace skiff::controllers {

// Creates or deletes pods until as many are active as the ReplicaSet wants, and reports on them. `pods` are all that
// it controls. Without `may_resize` it only reports.
Plan PlanReplicaSet(const apps::v1::ReplicaSet& set, std::span<const Object* const> pods, bool may_resize, Time now,
                    int64_t max_replicas = kDefaultMaxReplicas);

// The same, for the ReplicaSet's forerunner.
Plan PlanReplicationController(const core::v1::ReplicationController& controller, std::span<const Object* const> pods,
                               bool may_resize, Time now, int64_t max_replicas = kDefaultMaxReplicas);

}  // namespace skiff::controllers
