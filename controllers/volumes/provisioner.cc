#include "controllers/volumes/provisioner.h"

#include <utility>

#include "api/storage_class.h"

namespace skiff::controllers::volumes {
namespace {

core::v1::NodeSelector NodeSelectorOfTopologies(const storage::v1::StorageClass& storage_class) {
  core::v1::NodeSelector selector;
  for (const core::v1::TopologySelectorTerm& allowed : storage_class.allowed_topologies()) {
    core::v1::NodeSelectorTerm& term = *selector.add_node_selector_terms();
    for (const core::v1::TopologySelectorLabelRequirement& label : allowed.match_label_expressions()) {
      core::v1::NodeSelectorRequirement& requirement = *term.add_match_expressions();
      requirement.set_key(label.key());
      requirement.set_operator_("In");
      *requirement.mutable_values() = label.values();
    }
  }
  return selector;
}

core::v1::PersistentVolume NewVolumeFor(const core::v1::PersistentVolumeClaim& claim,
                                        const storage::v1::StorageClass& storage_class) {
  core::v1::PersistentVolume volume;
  const std::string name = "pvc-" + claim.metadata().uid();
  volume.mutable_metadata()->set_name(name);
  (*volume.mutable_metadata()->mutable_annotations())[kProvisionedByAnnotation] = storage_class.provisioner();
  core::v1::PersistentVolumeSpec& spec = *volume.mutable_spec();
  (*spec.mutable_capacity())["storage"].set_text(StorageOf(claim.spec().resources().requests()).Text());
  spec.mutable_persistent_volume_source()->mutable_host_path()->set_path("/volumes/" + name);
  *spec.mutable_access_modes() = claim.spec().access_modes();
  *spec.mutable_claim_ref() = ReferenceToClaim(claim);
  spec.set_persistent_volume_reclaim_policy(storage_class.reclaim_policy());
  spec.set_storage_class_name(storage_class.metadata().name());
  *spec.mutable_mount_options() = storage_class.mount_options();
  spec.set_volume_mode(claim.spec().volume_mode());
  if (!claim.spec().volume_attributes_class_name().empty()) {
    spec.set_volume_attributes_class_name(claim.spec().volume_attributes_class_name());
  }
  if (!storage_class.allowed_topologies().empty()) {
    *spec.mutable_node_affinity()->mutable_required() = NodeSelectorOfTopologies(storage_class);
  }
  return volume;
}

Plan ProvisioningFailed(std::string why) { return {.events = {WarningEvent("ProvisioningFailed", std::move(why))}}; }

}  // namespace

bool IsProvisionedBySkiff(const core::v1::PersistentVolume& volume) {
  return api::ValueOf(volume.metadata().annotations(), kProvisionedByAnnotation) == api::kVolumeProvisioner;
}

Plan PlanProvisioning(ClaimFacts facts) {
  constexpr char kProvisionerAnnotation[] = "volume.kubernetes.io/storage-provisioner";
  core::v1::PersistentVolumeClaim& claim = facts.claim;
  if (!facts.storage_class) {
    return ProvisioningFailed(fmt::format(R"(storageclass.storage.k8s.io "{}" not found)", StorageClassNameOf(claim)));
  }
  const std::string& provisioner = facts.storage_class->provisioner();
  if (provisioner.starts_with("kubernetes.io/")) {
    return ProvisioningFailed(fmt::format("no volume suits the claim, and {} makes none here", provisioner));
  }
  api::StringMap& annotations = *claim.mutable_metadata()->mutable_annotations();
  if (api::ValueOf(annotations, kProvisionerAnnotation) != provisioner) {
    annotations[kProvisionerAnnotation] = provisioner;
    annotations["volume.beta.kubernetes.io/storage-provisioner"] = provisioner;
    return PlanOf(Update(claim, fmt::format("no volume suits the claim, so {} is to make one", provisioner)));
  }
  if (provisioner != api::kVolumeProvisioner) {
    return {.events = {NormalEvent("ExternalProvisioning",
                                   fmt::format("waiting for the provisioner {} to make a volume", provisioner))}};
  }
  if (claim.spec().has_selector()) return ProvisioningFailed("no volume suits the selector, and none is made for one");
  if (facts.selected_node_is_gone) {
    annotations.erase(kSelectedNodeAnnotation);
    return PlanOf(Update(claim, "the selected node is gone, so the scheduler must choose again"));
  }
  const core::v1::PersistentVolume volume = NewVolumeFor(claim, *facts.storage_class);
  Plan plan = PlanOf(Create(volume, fmt::format("the claim {} needs a volume", ClaimPathOf(volume)))
                         .WithEvent(NormalEvent("ProvisioningSucceeded",
                                                "Successfully provisioned volume " + volume.metadata().name())));
  plan.on_failure = [](const Action&, const Error& error) {
    return IsRace(error) ? Plan() : ProvisioningFailed(error.message);
  };
  return plan;
}

Plan PlanExpansion(const ClaimFacts& facts) {
  if (!IsProvisionedBySkiff(*facts.volume)) {
    return {.events = {NormalEvent("ExternalExpanding", "waiting for the volume's driver to expand it")}};
  }
  const api::ResourceQuantity wanted = StorageOf(facts.claim.spec().resources().requests());
  if (StorageOf(facts.volume->spec().capacity()) >= wanted) {
    core::v1::PersistentVolumeClaim claim = facts.claim;
    *claim.mutable_status()->mutable_capacity() = facts.volume->spec().capacity();
    return PlanOf(UpdateStatus(claim, "the volume has been expanded")
                      .WithEvent(NormalEvent("VolumeResizeSuccessful", "the volume has been expanded")));
  }
  if (!facts.storage_class || !facts.storage_class->allow_volume_expansion()) {
    return {.events = {WarningEvent("VolumeResizeFailed", "the storage class does not allow volume expansion")}};
  }
  core::v1::PersistentVolume volume = *facts.volume;
  (*volume.mutable_spec()->mutable_capacity())["storage"].set_text(wanted.Text());
  return PlanOf(Update(volume, fmt::format("its claim now asks for {}", wanted.Text())));
}

}  // namespace skiff::controllers::volumes
