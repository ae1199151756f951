#pragma once

#include <span>

#include "controllers/history/set_state.h"
#include "controllers/runner/options.h"
#include "controllers/statefulset/claims.h"
#include "controllers/statefulset/identity.h"
#include "controllers/statefulset/summary.h"

namespace skiff::controllers {

// One step toward what the StatefulSet asks for, and a report on how things stand. `pods` are all that have its names,
// and `claims` has an entry for each of its claim templates, in their order. Brings their `summary` up to date.
Plan PlanStatefulSet(const SetState<apps::v1::StatefulSet>& state, const StatefulPods& pods,
                     std::span<const StatefulClaims* const> claims, StatefulSummary& summary, Time now,
                     int64_t max_replicas = kDefaultMaxReplicas);

}  // namespace skiff::controllers
