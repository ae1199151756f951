#pragma once

#include <optional>
#include <string>

#include "controllers/runner/cache.h"
#include "controllers/runner/plan.h"
#include "controllers/scheduling/claims.h"
#include "proto/core/v1/pod.pb.h"

// A binding takes four writes, each to what the last one left, so a plan makes only the next: the volume's reference,
// the volume's phase, the claim's reference, the claim's phase. Whoever sees a claim Bound finds the rest done.
namespace skiff::controllers::volumes {

struct ClaimFacts {
  core::v1::PersistentVolumeClaim claim;
  // The one that it names, or else the one that it should get. Null if there is none.
  const core::v1::PersistentVolume* volume = nullptr;
  std::optional<storage::v1::StorageClass> storage_class;
  std::string default_class;
  bool selected_node_is_gone = false;
  bool in_use = false;
};

// Protects, binds, provisions for and expands a claim.
Plan PlanClaim(ClaimFacts facts, Time now);

// Protects a volume, keeps its phase true, and reclaims it. `claim` is whichever has the name that it refers to.
Plan PlanVolume(const core::v1::PersistentVolume& volume, const core::v1::PersistentVolumeClaim* claim, Time now);

// Makes the missing claims of a pod's ephemeral volumes.
Plan PlanEphemeralClaims(const core::v1::Pod& pod, const Cache& cache);

}  // namespace skiff::controllers::volumes
