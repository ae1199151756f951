#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "controllers/runner/plan.h"
#include "proto/apps/v1/sets.pb.h"

// A StatefulSet's claims. It never deletes one: its retention policy is kept by giving them owners, and the garbage
// collector does the rest.
namespace skiff::controllers {

// Those of one template, by ordinal.
using StatefulClaims = std::map<int64_t, const Object*>;

Action CreateStatefulClaim(const apps::v1::StatefulSet& set, const core::v1::PersistentVolumeClaim& claim_template,
                           int64_t ordinal);

// Whether the claim of a pod that is gone is about to follow it, so that a new pod must wait for a new claim.
bool IsClaimLeaving(const apps::v1::StatefulSet& set, const Object& claim, int64_t ordinal);

// Whether the claim has a controller of its own, which keeps the retention policy from being applied to it.
bool HasConflictingController(const apps::v1::StatefulSet& set, const Object& claim);

// Has the claim go with its pod, if that is `condemned` and whenScaled is Delete; or else with the set, if whenDeleted
// is Delete; or else with neither. Nothing if that is so already.
std::optional<Action> ApplyRetentionPolicy(const apps::v1::StatefulSet& set, const Object& claim, const Object& pod,
                                           bool condemned);

}  // namespace skiff::controllers
