#include "apiserver/validation/persistent_volume.h"

#include <algorithm>

#include "api/resource_list.h"
#include "apiserver/validation/equivalence.h"
#include "apiserver/validation/pod_spec.h"
#include "apiserver/validation/volume_source.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

void ValidateVolumeCapacity(const api::QuantityMap& capacity, const FieldPath& at) {
  if (capacity.empty()) at.Required();
  if (capacity.size() != 1 || !capacity.contains("storage"))
    at.Add(NotSupportedCause(at.Text(), "", Quoted("storage")));
  for (const auto& [name, amount] : api::ResourceList(capacity)) {
    if (amount <= api::ResourceQuantity()) at.Key(name).Invalid(amount.Text(), "must be greater than zero");
  }
}

// A path with ".." is refused in its own right.
bool IsRootFolder(std::string_view path) {
  return path.starts_with('/') &&
         std::ranges::all_of(Split(path, '/'), [](std::string_view step) { return step.empty() || step == "."; });
}

// What holds whether or not the spec is inline.
void ValidateVolumeAccess(const core::v1::PersistentVolumeSpec& spec, const FieldPath& at) {
  const core::v1::PersistentVolumeSource& source = spec.persistent_volume_source();
  ValidateAccessModes(spec.access_modes(), at("accessModes"));
  ValidateVolumeSource(source, at);
  if (source.has_local() && !spec.has_node_affinity())
    at("nodeAffinity").Required("Local volume requires node affinity");
  if (!spec.has_volume_attributes_class_name()) return;
  at("volumeAttributesClassName").PresentAnd(spec.volume_attributes_class_name(), api::CheckDnsSubdomain);
  if (!source.has_csi()) at("csi").Required("when volumeAttributesClassName is specified");
}

// The spec that the claim had, with the changes that it may have.
core::v1::PersistentVolumeClaimSpec AllowedClaimSpec(const core::v1::PersistentVolumeClaim& claim,
                                                     core::v1::PersistentVolumeClaimSpec allowed) {
  const core::v1::PersistentVolumeClaimSpec& spec = claim.spec();
  if (allowed.volume_name().empty()) allowed.set_volume_name(spec.volume_name());
  if (claim.status().phase() != "Bound") return allowed;
  if (spec.resources().requests().contains("storage"))
    (*allowed.mutable_resources()->mutable_requests())["storage"] = spec.resources().requests().at("storage");
  allowed.clear_volume_attributes_class_name();
  if (spec.has_volume_attributes_class_name())
    allowed.set_volume_attributes_class_name(spec.volume_attributes_class_name());
  return allowed;
}

// "storage", or a name in somebody else's domain.
bool ValidateClaimResourceName(std::string_view name, const FieldPath& at) {
  if (!at.Satisfies(name, api::CheckQualifiedName)) return false;
  const bool native = !Contains(name, '/') || name.find("kubernetes.io/") != std::string_view::npos;
  return !native || at.OneOf(name, {"storage"});
}

}  // namespace

void ValidatePersistentVolumeSpec(const core::v1::PersistentVolumeSpec& spec, const FieldPath& at) {
  ValidateVolumeAccess(spec, at);
  ValidateVolumeCapacity(spec.capacity(), at("capacity"));
  const std::string& reclaim = spec.persistent_volume_reclaim_policy();
  at("persistentVolumeReclaimPolicy").OneOf(reclaim, {"Delete", "Recycle", "Retain"});
  if (reclaim == "Recycle" && IsRootFolder(spec.persistent_volume_source().host_path().path()))
    at("persistentVolumeReclaimPolicy").Forbidden("may not be 'Recycle' for a hostPath mount of '/'");
  at("volumeMode").OneOf(spec.volume_mode(), {"Block", "Filesystem"});
  at("storageClassName").EmptyOr(spec.storage_class_name(), api::CheckDnsSubdomain);
  if (spec.node_affinity().has_required()) {
    ValidateNodeSelector(spec.node_affinity().required(), at("nodeAffinity.required"));
  } else if (spec.has_node_affinity()) {
    at("nodeAffinity.required").Required();
  }
}

void ValidateInlineVolumeSpec(const core::v1::PersistentVolumeSpec& spec, const FieldPath& at) {
  ValidateVolumeAccess(spec, at);
  if (!spec.persistent_volume_source().has_csi()) at("csi").Required("in an inline volume");
  ForbidSetFields({{"claimRef", spec.has_claim_ref()},
                   {"capacity", !spec.capacity().empty()},
                   {"nodeAffinity", spec.has_node_affinity()},
                   {"storageClassName", !spec.storage_class_name().empty()}},
                  "may not be specified in an inline volume", at);
  const std::string& reclaim = spec.persistent_volume_reclaim_policy();
  if (!reclaim.empty() && reclaim != "Retain")
    at("persistentVolumeReclaimPolicy").Forbidden("may only be Retain in an inline volume");
  if (spec.has_volume_mode() && spec.volume_mode() != "Filesystem")
    at("volumeMode").Forbidden("may only be Filesystem in an inline volume");
}

void ValidateClaimUpdate(const core::v1::PersistentVolumeClaim& claim, const core::v1::PersistentVolumeClaim& old,
                         const FieldPath& root) {
  const core::v1::PersistentVolumeClaimSpec& spec = claim.spec();
  core::v1::PersistentVolumeClaimSpec allowed = AllowedClaimSpec(claim, old.spec());

  // A claim without a class may gain one. One that has it in the older annotation may move it to the field.
  constexpr char kClassKey[] = "volume.beta.kubernetes.io/storage-class";
  const std::string_view annotated = api::ValueOf(old.metadata().annotations(), kClassKey);
  const bool was_annotated = old.metadata().annotations().contains(kClassKey);
  const bool gains_class = !allowed.has_storage_class_name() && spec.has_storage_class_name() &&
                           (!was_annotated || annotated == spec.storage_class_name());
  if (gains_class) allowed.set_storage_class_name(spec.storage_class_name());
  if (!gains_class || claim.metadata().annotations().contains(kClassKey))
    root("metadata.annotations")(kClassKey).Immutable(api::ValueOf(claim.metadata().annotations(), kClassKey) ==
                                                      annotated);

  // A request may be lowered only to take back an expansion that has not happened.
  const auto storage = [](const api::QuantityMap& amounts) { return api::ResourceList(amounts).Get("storage"); };
  const api::ResourceQuantity wanted = storage(spec.resources().requests());
  if (wanted < storage(old.spec().resources().requests()) && wanted <= storage(old.status().capacity()))
    root("spec.resources.requests.storage").Forbidden("can be lowered only to more than status.capacity");
  if (old.status().has_current_volume_attributes_class_name() && spec.volume_attributes_class_name().empty() &&
      !old.spec().volume_attributes_class_name().empty()) {
    root("spec.volumeAttributesClassName").Forbidden("may not be removed once it has been applied");
  }
  root("volumeMode").Immutable(spec.volume_mode() == old.spec().volume_mode());
  if (EquivalentMessages(allowed, spec)) return;
  root("spec").Forbidden(
      "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims");
}

void ValidateClaimStatus(const core::v1::PersistentVolumeClaimStatus& status, const FieldPath& at) {
  constexpr std::string_view kNegative = "must be greater than or equal to 0";
  for (const auto& [name, amount] : status.capacity()) {
    if (amount.text().starts_with('-')) at("capacity").Key(name).Invalid(amount.text(), kNegative);
  }
  for (const auto& [name, amount] : status.allocated_resources()) {
    if (ValidateClaimResourceName(name, at("allocatedResources")) && amount.text().starts_with('-'))
      at("allocatedResources").Key(name).Invalid(amount.text(), kNegative);
  }
  const FieldPath resizing = at("allocatedResourceStatuses");
  for (const auto& [name, state] : status.allocated_resource_statuses()) {
    ValidateClaimResourceName(name, resizing);
    resizing.OneOf(state, {"ControllerResizeInProgress", "ControllerResizeInfeasible", "NodeResizePending",
                           "NodeResizeInProgress", "NodeResizeInfeasible"});
  }
}

}  // namespace skiff::apiserver
