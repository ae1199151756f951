#include <utility>

#include "controllers/volumes/plan.h"
#include "controllers/volumes/protection.h"
#include "controllers/volumes/provisioner.h"
#include "controllers/volumes/volume_phase.h"

namespace skiff::controllers::volumes {
namespace {

Plan PlanNextBindingStep(ClaimFacts facts, Time now) {
  core::v1::PersistentVolumeClaim& claim = facts.claim;
  const core::v1::PersistentVolume& volume = *facts.volume;
  const std::string& name = volume.metadata().name();
  if (volume.spec().claim_ref().uid().empty()) return PlanOf(BindVolumeToClaim(volume, claim));
  if (volume.status().phase() != "Bound") {
    return PlanOf(SetVolumePhase(volume, "Bound", fmt::format("the claim {} takes it", ClaimPathOf(volume)), now));
  }
  const std::string why = fmt::format("the volume {} is bound to the claim", name);
  if (!IsBindCompleted(claim)) {
    api::StringMap& annotations = *claim.mutable_metadata()->mutable_annotations();
    if (claim.spec().volume_name().empty()) annotations[kBoundByControllerAnnotation] = "yes";
    annotations[kBindCompletedAnnotation] = "yes";
    claim.mutable_spec()->set_volume_name(name);
    return PlanOf(Update(claim, why));
  }
  core::v1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  if (status.phase() == "Bound" && std::ranges::equal(status.access_modes(), volume.spec().access_modes())) {
    const bool outgrown = StorageOf(status.capacity()) < StorageOf(claim.spec().resources().requests());
    return outgrown ? PlanExpansion(facts) : Plan();
  }
  if (status.phase() != "Bound") *status.mutable_capacity() = volume.spec().capacity();
  status.set_phase("Bound");
  *status.mutable_access_modes() = volume.spec().access_modes();
  if (volume.spec().has_volume_attributes_class_name()) {
    status.set_current_volume_attributes_class_name(volume.spec().volume_attributes_class_name());
  }
  return PlanOf(UpdateStatus(claim, why));
}

Plan PlanLostClaim(core::v1::PersistentVolumeClaim claim, std::string reason, const std::string& why) {
  if (claim.status().phase() == "Lost") return {};
  claim.mutable_status()->set_phase("Lost");
  claim.mutable_status()->clear_access_modes();
  claim.mutable_status()->clear_capacity();
  return PlanOf(UpdateStatus(claim, why).WithEvent(WarningEvent(std::move(reason), why)));
}

Plan PlanBoundClaim(ClaimFacts facts, Time now) {
  if (facts.volume == nullptr) return PlanLostClaim(std::move(facts.claim), "ClaimLost", "the claim's volume is gone");
  if (facts.volume->spec().has_claim_ref() && !RefersToClaim(*facts.volume, facts.claim)) {
    return PlanLostClaim(std::move(facts.claim), "ClaimMisbound", "the claim's volume is bound to another claim");
  }
  return PlanNextBindingStep(std::move(facts), now);
}

// For a claim whose author chose the volume.
Plan PlanPreboundClaim(ClaimFacts facts, Time now) {
  if (facts.volume == nullptr) return {};
  const core::v1::PersistentVolume& volume = *facts.volume;
  const auto refuse = [&](std::string reason, std::string_view why) {
    const std::string message = fmt::format(R"(cannot bind to the volume "{}": {})", volume.metadata().name(), why);
    return Plan{.events = {WarningEvent(std::move(reason), message)}};
  };
  if (volume.spec().has_claim_ref()) {
    if (!RefersToClaim(volume, facts.claim)) return refuse("FailedBinding", "it is bound to another claim");
  } else if (StorageClassNameOf(volume) != StorageClassNameOf(facts.claim)) {
    return refuse("VolumeMismatch", "storageClassName does not match");
  } else if (const std::string_view mismatch = VolumeMismatch(volume, facts.claim); !mismatch.empty()) {
    return refuse("VolumeMismatch", mismatch);
  }
  return PlanNextBindingStep(std::move(facts), now);
}

Plan PlanClaimWithoutVolume(ClaimFacts facts) {
  core::v1::PersistentVolumeClaim& claim = facts.claim;
  if (claim.metadata().has_deletion_timestamp()) return {};
  if (StorageClassNameOf(claim).empty()) {
    if (claim.spec().has_storage_class_name() || facts.default_class.empty()) {
      return {.events = {NormalEvent("FailedBinding", "no volume suits the claim, and it has no storage class")}};
    }
    claim.mutable_spec()->set_storage_class_name(facts.default_class);
    return PlanOf(Update(claim, fmt::format("the claim has no class, and {} is now the default", facts.default_class)));
  }
  if (facts.storage_class && WaitsForFirstConsumer(*facts.storage_class) &&
      !claim.metadata().annotations().contains(kSelectedNodeAnnotation)) {
    return {.events = {NormalEvent("WaitForFirstConsumer", "waiting for first consumer to be created before binding")}};
  }
  return PlanProvisioning(std::move(facts));
}

}  // namespace

Plan PlanClaim(ClaimFacts facts, Time now) {
  if (std::optional<Action> write = KeepProtection(facts.claim, "kubernetes.io/pvc-protection", facts.in_use, "pod")) {
    return PlanOf(*std::move(write));
  }
  if (IsBindCompleted(facts.claim)) return PlanBoundClaim(std::move(facts), now);
  if (!facts.claim.spec().volume_name().empty()) return PlanPreboundClaim(std::move(facts), now);
  if (facts.volume != nullptr) return PlanNextBindingStep(std::move(facts), now);
  return PlanClaimWithoutVolume(std::move(facts));
}

}  // namespace skiff::controllers::volumes
