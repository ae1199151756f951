#pragma once

#include "api/conditions.h"
#include "proto/policy/v1/policy.pb.h"

// What the eviction subresource and the disruption controller both write.
namespace skiff::api {

// A PodDisruptionBudget's condition, and its reason when the pods could not be counted.
inline constexpr char kDisruptionAllowed[] = "DisruptionAllowed";
inline constexpr char kBudgetSyncFailed[] = "SyncFailed";
// The condition of a pod that is about to be deleted for a disruption.
inline constexpr char kDisruptionTarget[] = "DisruptionTarget";

// Makes the condition agree with status.disruptionsAllowed.
inline void SetDisruptionAllowedCondition(policy::v1::PodDisruptionBudgetStatus& status, Time now) {
  const bool allowed = status.disruptions_allowed() > 0;
  SetCondition(*status.mutable_conditions(),
               {kDisruptionAllowed, TruthOf(allowed), allowed ? "SufficientPods" : "InsufficientPods"}, now)
      .set_observed_generation(status.observed_generation());
}

}  // namespace skiff::api
