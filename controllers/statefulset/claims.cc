#include "controllers/statefulset/claims.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/statefulset/identity.h"

namespace skiff::controllers {
namespace {

using apps::v1::StatefulSet;

bool DeletesClaimsWhenScaled(const StatefulSet& set) {
  return set.spec().persistent_volume_claim_retention_policy().when_scaled() == "Delete";
}

bool DeletesClaimsWhenDeleted(const StatefulSet& set) {
  return set.spec().persistent_volume_claim_retention_policy().when_deleted() == "Delete";
}

// Whether the claim belongs to an earlier object of this kind and name.
bool HasStaleClaimOwner(const Object& claim, std::string_view kind, std::string_view name, std::string_view uid) {
  return std::ranges::any_of(OwnersOf(claim), [&](const meta::v1::OwnerReference& owner) {
    return owner.kind() == kind && owner.name() == name && owner.uid() != uid;
  });
}

}  // namespace

Action CreateStatefulClaim(const StatefulSet& set, const core::v1::PersistentVolumeClaim& claim_template,
                           int64_t ordinal) {
  core::v1::PersistentVolumeClaim claim = claim_template;
  meta::v1::ObjectMeta& metadata = *claim.mutable_metadata();
  metadata.set_name(fmt::format("{}-{}", ClaimNameStem(set, claim_template), ordinal));
  metadata.set_namespace_(set.metadata().namespace_());
  for (const auto& [key, value] : set.spec().selector().match_labels()) (*metadata.mutable_labels())[key] = value;
  if (DeletesClaimsWhenDeleted(set) && api::ControllerOf(metadata) == nullptr) {
    *metadata.add_owner_references() = ControlledBy(set);
  }
  return Create(claim, fmt::format("{} has no claim from the template {}", StatefulPodName(set, ordinal),
                                   claim_template.metadata().name()))
      .WithEvent(NormalEvent("SuccessfulCreate", "Created claim: " + metadata.name()));
}

bool IsClaimLeaving(const StatefulSet& set, const Object& claim, int64_t ordinal) {
  return claim.terminating ||
         (DeletesClaimsWhenScaled(set) && HasStaleClaimOwner(claim, "Pod", StatefulPodName(set, ordinal), ""));
}

bool HasConflictingController(const StatefulSet& set, const Object& claim) {
  return (DeletesClaimsWhenScaled(set) || DeletesClaimsWhenDeleted(set)) && claim.controller() != nullptr &&
         claim.controller()->uid != set.metadata().uid();
}

std::optional<Action> ApplyRetentionPolicy(const StatefulSet& set, const Object& claim, const Object& pod,
                                           bool condemned) {
  const std::string_view set_uid = set.metadata().uid();
  const auto is_ours = [&](std::string_view uid) { return uid == set_uid || uid == pod.uid; };
  std::string_view keeper;
  if (claim.controller() == nullptr || is_ours(claim.controller()->uid)) {
    if (DeletesClaimsWhenDeleted(set)) keeper = set_uid;
    if (condemned && DeletesClaimsWhenScaled(set)) keeper = pod.uid;
  }
  const auto held = std::ranges::count_if(claim.owners, is_ours, &Owner::uid);
  const bool as_wanted =
      keeper.empty() ? held == 0 : held == 1 && claim.controller() && claim.controller()->uid == keeper;
  if (as_wanted || HasStaleClaimOwner(claim, "StatefulSet", set.metadata().name(), set_uid) ||
      HasStaleClaimOwner(claim, "Pod", pod.name, pod.uid)) {
    return std::nullopt;
  }

  std::vector<meta::v1::OwnerReference> owners = OwnersOf(claim);
  std::erase_if(owners, [&](const meta::v1::OwnerReference& owner) { return is_ours(owner.uid()); });
  if (keeper.empty()) return SetOwners(claim, owners, "it is to outlast both its pod and the StatefulSet");
  if (keeper == set_uid) {
    owners.push_back(ControlledBy(set));
    return SetOwners(claim, owners, "whenDeleted is Delete: it is to go with the StatefulSet");
  }
  owners.push_back(ControlledBy(pod.Decode<core::v1::Pod>()));
  return SetOwners(claim, owners, fmt::format("whenScaled is Delete: it is to go with {}", pod.name));
}

}  // namespace skiff::controllers
