#pragma once

#include <span>

#include "controllers/runner/plan.h"
#include "proto/apps/v1/deployment.pb.h"

namespace skiff::controllers {

// Creates or deletes pods until as many are active as the ReplicaSet wants, and reports on them. `pods` are all that
// it controls. Without `may_resize` it only reports.
Plan PlanReplicaSet(const apps::v1::ReplicaSet& set, std::span<const Object* const> pods, bool may_resize, Time now);

}  // namespace skiff::controllers
