#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "controllers/disruption/budget_pods.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::controllers {

// How long a pod may take from being chosen for a disruption to being deleted.
inline constexpr std::chrono::minutes kDisruptionTimeout{2};

// Entries of status.disruptedPods: a pod's name, and the time of its eviction in seconds since the epoch.
using DisruptedPods = std::map<std::string, int64_t, std::less<>>;

// What a budget's pods come to.
struct BudgetTally {
  int32_t pods = 0;
  int32_t healthy = 0;
  DisruptedPods disrupted;           // Evicted, and not yet deleted. They are not among the healthy.
  std::vector<std::string> overdue;  // Evicted so long ago that they count again.
  int32_t unmanaged = 0;             // Without a controller.
};

// The entries in `carried_out` are about pods that are gone, though others may have taken their names.
BudgetTally TallyBudget(const policy::v1::PodDisruptionBudget& budget, const BudgetPods& pods,
                        const DisruptedPods& carried_out, Time now);

// Whether the budget is a share of what its pods' controllers want, rather than a number of pods.
bool DependsOnScale(const policy::v1::PodDisruptionBudget& budget);

// `scale` is the sum of what those controllers want. If that is not known, no disruption is allowed.
Plan PlanBudgetStatus(const policy::v1::PodDisruptionBudget& budget, const BudgetTally& tally,
                      const Result<int64_t>& scale, Time now);

// Withdraws the DisruptionTarget condition from a pod whose deletion never came.
Plan PlanStaleDisruptionTarget(core::v1::Pod pod, Time now);

}  // namespace skiff::controllers
