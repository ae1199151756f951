#include "controllers/garbagecollector/plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"

namespace skiff::controllers {
namespace {

enum class OwnerFate { kKeeps, kGone, kWaits };

bool IsInReachOf(const Object& owner, const Object& dependent) {
  return owner.namespace_name.empty() || owner.namespace_name == dependent.namespace_name;
}

// Kubernetes looks an owner up by its kind and name, and only then compares UIDs.
OwnerFate FateOf(const Cache& cache, const Object& dependent, const Owner& reference) {
  // A reference that cannot be looked up proves nothing.
  const api::Resource* resource = cache.ResourceOfVersion(reference.api_version, reference.kind);
  if (resource == nullptr || (resource->namespaced && !dependent.resource->namespaced)) return OwnerFate::kKeeps;
  const Object* owner = cache.FindUid(reference.uid);
  if (owner == nullptr || owner->resource->stored_as != resource->stored_as || owner->name != reference.name ||
      !IsInReachOf(*owner, dependent)) {
    return OwnerFate::kGone;
  }
  return owner->awaits_dependents ? OwnerFate::kWaits : OwnerFate::kKeeps;
}

void ReportOwnersOutOfReach(const Cache& cache, const Object& dependent, Plan& plan) {
  for (const Owner& reference : dependent.owners) {
    const Object* owner = cache.FindUid(reference.uid);
    if (owner == nullptr || IsInReachOf(*owner, dependent)) continue;
    plan.events.push_back(WarningEvent(
        "OwnerRefInvalidNamespace",
        fmt::format("ownerRef [{}/{}, name: {}, uid: {}] does not exist in namespace {:?}", reference.api_version,
                    reference.kind, reference.name, reference.uid, dependent.namespace_name)));
  }
}

bool Blocks(const Object& dependent, const Object& owner) {
  return std::any_of(dependent.owners.begin(), dependent.owners.end(),
                     [&](const Owner& reference) { return reference.uid == owner.uid && reference.blocks_deletion; });
}

Plan PlanOrphaning(const Cache& cache, const Object& owner) {
  const std::string why =
      fmt::format("its owner, {} {}, is deleted with the Orphan policy", owner.resource->type.kind, owner.name);
  std::vector<Action> releases;
  for (const Object* dependent : cache.DependentsOf(owner.uid))
    releases.push_back(RemoveOwner(*dependent, owner.uid, why));
  if (releases.empty()) return PlanOf(RemoveFinalizer(owner, "orphan", "no object names it as an owner any more"));
  return {.stages = {std::move(releases)}};
}

Plan PlanForegroundEnd(const Cache& cache, const Object& owner) {
  const Cache::Objects& dependents = cache.DependentsOf(owner.uid);
  const auto blocking = [&](const Object* dependent) { return dependent != &owner && Blocks(*dependent, owner); };
  if (std::any_of(dependents.begin(), dependents.end(), blocking)) return {};
  return PlanOf(RemoveFinalizer(owner, "foregroundDeletion", "no dependent blocks its deletion any more"));
}

// Never the kind's default policy, by which a Job would orphan its pods.
Plan PlanDeletionAsMarked(const Object& object, const std::string& why) {
  const meta::v1::ObjectMeta metadata = object.meta().Decode();
  const char* policy = Contains(metadata.finalizers(), "foregroundDeletion") ? "Foreground" : "Background";
  Action deletion = DeleteUnlessChanged(object, why);
  deletion.request.delete_options.set_propagation_policy(Contains(metadata.finalizers(), "orphan") ? "Orphan" : policy);
  return PlanOf(std::move(deletion));
}

// The object's owner waits for it, so it must in turn wait for its own dependents.
Plan PlanForegroundDeletion(const Cache& cache, const Object& object, const std::string& why) {
  const Cache::Objects& dependents = cache.DependentsOf(object.uid);
  const bool blocks =
      std::any_of(object.owners.begin(), object.owners.end(), [](const Owner& o) { return o.blocks_deletion; });
  if (blocks &&
      std::any_of(dependents.begin(), dependents.end(), [](const Object* d) { return d->awaits_dependents; })) {
    std::vector<meta::v1::OwnerReference> owners = OwnersOf(object);
    for (meta::v1::OwnerReference& owner : owners) owner.set_block_owner_deletion(false);
    return PlanOf(SetOwners(object, owners, "its owner and its dependent both wait, perhaps for each other"));
  }
  Action deletion = DeleteUnlessChanged(object, why);
  deletion.request.delete_options.set_propagation_policy("Foreground");
  return PlanOf(std::move(deletion));
}

Plan PlanDependent(const Cache& cache, const Object& object) {
  std::vector<OwnerFate> fates;
  fates.reserve(object.owners.size());
  for (const Owner& owner : object.owners) fates.push_back(FateOf(cache, object, owner));
  const auto keepers = static_cast<size_t>(std::count(fates.begin(), fates.end(), OwnerFate::kKeeps));
  if (keepers == fates.size()) return {};

  const std::vector<meta::v1::OwnerReference> owners = OwnersOf(object);
  std::vector<meta::v1::OwnerReference> kept;
  std::string why;
  bool awaited = false;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (fates[i] == OwnerFate::kKeeps) {
      kept.push_back(owners[i]);
    } else if (!awaited) {
      awaited = fates[i] == OwnerFate::kWaits;
      why = fmt::format("its owner, {} {}, {}", owners[i].kind(), owners[i].name(),
                        awaited ? "waits for it to go" : "is gone");
    }
  }
  if (keepers > 0) return PlanOf(SetOwners(object, kept, why + ", but another keeps it"));
  if (awaited && !cache.DependentsOf(object.uid).empty()) return PlanForegroundDeletion(cache, object, why);
  return PlanDeletionAsMarked(object, why);
}

}  // namespace

Plan PlanCollection(const Cache& cache, const Object& object) {
  if (object.orphans_dependents) return PlanOrphaning(cache, object);
  if (object.awaits_dependents) return PlanForegroundEnd(cache, object);
  if (object.terminating) return {};
  Plan plan = PlanDependent(cache, object);
  ReportOwnersOutOfReach(cache, object, plan);
  return plan;
}

bool HasOwnerOfUnknownKind(const Cache& cache, const Object& object) {
  return std::any_of(object.owners.begin(), object.owners.end(), [&](const Owner& owner) {
    return cache.ResourceOfVersion(owner.api_version, owner.kind) == nullptr;
  });
}

}  // namespace skiff::controllers
