#include "controllers/scheduling/claims.h"

#include "api/wire.h"
#include "base/text.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

// The annotation is older than the field, and still outranks it.
template <typename T>
std::string_view StorageClassNameIn(const T& object) {
  const auto& annotations = object.metadata().annotations();
  const auto found = annotations.find("volume.beta.kubernetes.io/storage-class");
  return found != annotations.end() ? found->second : object.spec().storage_class_name();
}

}  // namespace

std::vector<PodClaim> ClaimsOfPod(const Object& pod) {
  using core::v1::Volume;
  using core::v1::VolumeSource;
  std::vector<PodClaim> claims;
  api::wire::Reader reader(SpecBytes(pod));
  // Volumes are the spec's first field.
  for (api::wire::Field volume; reader.Next(volume) && volume.number == core::v1::PodSpec::kVolumesFieldNumber;) {
    api::wire::Field source;  // A valid volume has only one.
    api::wire::Reader(api::wire::Find(volume.bytes, Volume::kVolumeSourceFieldNumber).bytes).Next(source);
    if (source.number == VolumeSource::kPersistentVolumeClaimFieldNumber) {
      constexpr uint32_t kClaimName = core::v1::PersistentVolumeClaimVolumeSource::kClaimNameFieldNumber;
      claims.push_back({std::string(api::wire::Find(source.bytes, kClaimName).bytes)});
    } else if (source.number == VolumeSource::kEphemeralFieldNumber) {
      const std::string_view name = api::wire::Find(volume.bytes, Volume::kNameFieldNumber).bytes;
      claims.push_back({EphemeralClaimName(pod.name, name), /*ephemeral=*/true});
    }
  }
  return claims;
}

std::string EphemeralClaimName(std::string_view pod, std::string_view volume) {
  return fmt::format("{}-{}", pod, volume);
}

std::string_view StorageClassNameOf(const core::v1::PersistentVolumeClaim& claim) { return StorageClassNameIn(claim); }

std::string_view StorageClassNameOf(const core::v1::PersistentVolume& volume) { return StorageClassNameIn(volume); }

bool WaitsForFirstConsumer(const storage::v1::StorageClass& storage_class) {
  return storage_class.volume_binding_mode() == "WaitForFirstConsumer";
}

bool IsBindCompleted(const core::v1::PersistentVolumeClaim& claim) {
  return claim.metadata().annotations().contains(kBindCompletedAnnotation);
}

std::string ClaimPathOf(const core::v1::PersistentVolume& volume) {
  const core::v1::ObjectReference& reference = volume.spec().claim_ref();
  return volume.spec().has_claim_ref() ? PathOf(reference.namespace_(), reference.name()) : "";
}

bool RefersToClaim(const core::v1::PersistentVolume& volume, const core::v1::PersistentVolumeClaim& claim) {
  const core::v1::ObjectReference& reference = volume.spec().claim_ref();
  return reference.namespace_() == claim.metadata().namespace_() && reference.name() == claim.metadata().name() &&
         (reference.uid().empty() || reference.uid() == claim.metadata().uid());
}

Action BindVolumeToClaim(core::v1::PersistentVolume volume, const core::v1::PersistentVolumeClaim& claim) {
  const bool asked = RefersToClaim(volume, claim);
  if (!asked) (*volume.mutable_metadata()->mutable_annotations())[kBoundByControllerAnnotation] = "yes";
  *volume.mutable_spec()->mutable_claim_ref() = ReferenceToClaim(claim);
  return Update(volume,
                fmt::format("the volume {} the claim {}", asked ? "is kept for" : "suits", ClaimPathOf(volume)));
}

core::v1::ObjectReference ReferenceToClaim(const core::v1::PersistentVolumeClaim& claim) {
  core::v1::ObjectReference reference;
  reference.set_api_version("v1");
  reference.set_kind("PersistentVolumeClaim");
  reference.set_namespace_(claim.metadata().namespace_());
  reference.set_name(claim.metadata().name());
  reference.set_uid(claim.metadata().uid());
  reference.set_resource_version(claim.metadata().resource_version());
  return reference;
}

std::string_view VolumeMismatch(const core::v1::PersistentVolume& volume,
                                const core::v1::PersistentVolumeClaim& claim) {
  const core::v1::PersistentVolumeSpec& offered = volume.spec();
  const core::v1::PersistentVolumeClaimSpec& wanted = claim.spec();
  if (volume.metadata().has_deletion_timestamp()) return "the volume is being deleted";
  if (StorageOf(offered.capacity()) < StorageOf(wanted.resources().requests())) return "the volume is too small";
  if (offered.volume_mode() != wanted.volume_mode()) return "volumeMode does not match";
  if (offered.volume_attributes_class_name() != wanted.volume_attributes_class_name()) {
    return "volumeAttributesClassName does not match";
  }
  for (const std::string& mode : wanted.access_modes()) {
    if (!Contains(offered.access_modes(), mode)) return "the volume lacks an access mode";
  }
  return "";
}

api::ResourceQuantity StorageOf(const api::QuantityMap& resources) {
  const auto found = resources.find("storage");
  return found == resources.end() ? api::ResourceQuantity() : api::ResourceQuantity(found->second.text());
}

}  // namespace skiff::controllers
