#pragma once

#include <span>

#include "controllers/replicaset/tally.h"
#include "controllers/runner/plan.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/core/v1/replication_controller.pb.h"

namespace skiff::controllers {

// Creates or deletes pods until as many are active as the ReplicaSet wants, and reports on them. `pods` are all that
// it controls. Without `may_resize` it only reports. Set is a ReplicaSet, or its forerunner, a ReplicationController.
template <typename Set>
Plan PlanReplicas(const Set& set, const ReplicaTally& pods, bool may_resize, Time now, int64_t max_replicas);

// The same, for pods that have not been tallied, and under the default limit.
Plan PlanReplicaSet(const apps::v1::ReplicaSet& set, std::span<const Object* const> pods, bool may_resize, Time now);

}  // namespace skiff::controllers
