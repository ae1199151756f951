#include <utility>
#include <vector>

#include "controllers/volumes/plan.h"

namespace skiff::controllers::volumes {

Plan PlanEphemeralClaims(const core::v1::Pod& pod, const Cache& cache) {
  const std::string& namespace_name = pod.metadata().namespace_();
  if (pod.metadata().has_deletion_timestamp() || cache.IsNamespaceTerminating(namespace_name)) return {};
  Plan plan;
  std::vector<Action> creations;
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    if (!volume.volume_source().has_ephemeral()) continue;
    const std::string name = EphemeralClaimName(pod.metadata().name(), volume.name());
    if (const Object* found = cache.Find(KeyFor<core::v1::PersistentVolumeClaim>(namespace_name, name))) {
      if (found->controller() != nullptr && found->controller()->uid == pod.metadata().uid()) continue;
      plan.events.push_back(WarningEvent(
          "FailedBinding",
          fmt::format("ephemeral volume {}: the claim {} was not made for this pod", volume.name(), name)));
      continue;
    }
    const core::v1::PersistentVolumeClaimTemplate& wanted = volume.volume_source().ephemeral().volume_claim_template();
    core::v1::PersistentVolumeClaim claim;
    meta::v1::ObjectMeta& metadata = *claim.mutable_metadata();
    metadata.set_namespace_(namespace_name);
    metadata.set_name(name);
    *metadata.mutable_labels() = wanted.metadata().labels();
    *metadata.mutable_annotations() = wanted.metadata().annotations();
    *metadata.add_owner_references() = ControlledBy(pod);
    *claim.mutable_spec() = wanted.spec();
    creations.push_back(
        Create(claim, fmt::format("the pod {} has the ephemeral volume {}", pod.metadata().name(), volume.name())));
  }
  plan.Then(std::move(creations));
  plan.on_failure = [](const Action&, const Error& error) {
    return IsRace(error) ? Plan() : Plan{.events = {WarningEvent("FailedBinding", error.message)}};
  };
  return plan;
}

}  // namespace skiff::controllers::volumes
