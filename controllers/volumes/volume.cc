#include <utility>

#include "controllers/volumes/plan.h"
#include "controllers/volumes/protection.h"
#include "controllers/volumes/provisioner.h"
#include "controllers/volumes/volume_phase.h"

namespace skiff::controllers::volumes {
namespace {

Plan PlanPhase(const core::v1::PersistentVolume& volume, const std::string& phase, std::string why, Time now) {
  return volume.status().phase() == phase ? Plan() : PlanOf(SetVolumePhase(volume, phase, std::move(why), now));
}

// A reference that the volume's author wrote stays, to hold the volume for the next claim of that name.
Action Unbind(core::v1::PersistentVolume volume, std::string why) {
  if (volume.mutable_metadata()->mutable_annotations()->erase(kBoundByControllerAnnotation) > 0) {
    volume.mutable_spec()->clear_claim_ref();
  } else {
    volume.mutable_spec()->mutable_claim_ref()->clear_uid();
  }
  return Update(volume, std::move(why));
}

Plan PlanFailedReclaim(const core::v1::PersistentVolume& volume, std::string reason, const std::string& why, Time now) {
  if (volume.status().phase() == "Failed") return {};
  return PlanOf(SetVolumePhase(volume, "Failed", why, now).WithEvent(WarningEvent(std::move(reason), why)));
}

// Kubernetes itself deletes only host paths below /tmp, and recycles only host paths and NFS.
Plan PlanReclaim(const core::v1::PersistentVolume& volume, Time now) {
  const std::string& phase = volume.status().phase();
  if (phase != "Released" && phase != "Failed")
    return PlanPhase(volume, "Released", "its claim no longer holds it", now);
  const std::string& policy = volume.spec().persistent_volume_reclaim_policy();
  const core::v1::PersistentVolumeSource& source = volume.spec().persistent_volume_source();
  if (policy == "Retain" || volume.metadata().has_deletion_timestamp()) return {};
  if (policy == "Recycle") {
    if (!source.has_host_path() && !source.has_nfs()) {
      return PlanFailedReclaim(volume, "VolumeFailedRecycle", "a volume of this type cannot be recycled", now);
    }
    return PlanOf(Unbind(volume, "it is released, and its reclaim policy is Recycle")
                      .WithEvent(NormalEvent("VolumeRecycled", "Volume recycled")));
  }
  if (!IsProvisionedBySkiff(volume)) {
    const bool has_own_deleter = volume.metadata().annotations().contains(kProvisionedByAnnotation) || source.has_csi();
    if (has_own_deleter) return {};
    if (!source.host_path().path().starts_with("/tmp/")) {
      return PlanFailedReclaim(volume, "VolumeFailedDelete", "no provisioner made the volume, so none can delete it",
                               now);
    }
  }
  Action deletion = Delete(volume, "it is released, and its reclaim policy is Delete");
  deletion.request.delete_options.mutable_preconditions()->set_resource_version(volume.metadata().resource_version());
  return PlanOf(std::move(deletion));
}

}  // namespace

Plan PlanVolume(const core::v1::PersistentVolume& volume, const core::v1::PersistentVolumeClaim* claim, Time now) {
  const bool in_use = volume.status().phase() == "Bound";
  if (std::optional<Action> write = KeepProtection(volume, "kubernetes.io/pv-protection", in_use, "claim")) {
    return PlanOf(*std::move(write));
  }
  if (volume.spec().claim_ref().uid().empty()) return PlanPhase(volume, "Available", "no claim holds it", now);
  if (claim == nullptr || !RefersToClaim(volume, *claim)) return PlanReclaim(volume, now);
  // The claim's own plan completes the binding.
  const std::string& chosen = claim->spec().volume_name();
  if (chosen.empty() || chosen == volume.metadata().name()) return {};
  const bool made_for_it = volume.metadata().annotations().contains(kProvisionedByAnnotation);
  if (made_for_it && volume.spec().persistent_volume_reclaim_policy() == "Delete") return PlanReclaim(volume, now);
  return PlanOf(Unbind(volume, fmt::format("its claim is bound to {} instead", chosen)));
}

}  // namespace skiff::controllers::volumes
