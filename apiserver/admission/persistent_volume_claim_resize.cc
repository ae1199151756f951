#include "api/resource_list.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::apiserver {
namespace {

class ClaimResizePlugin final : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    const auto* claim = WrittenAs<Claim>(change);
    if (claim == nullptr || change.old == nullptr) return {};
    const auto& old = static_cast<const Claim&>(*change.old);
    if (SizeOf(*claim) <= SizeOf(old)) return {};
    const auto storage_class = SKIFF_TRY(FindReferenced<storage::v1::StorageClass>(change, ClassOf(old)));
    if (storage_class && storage_class->allow_volume_expansion()) return {};
    return Forbid(change, "only a claim whose StorageClass has allowVolumeExpansion can be resized");
  }

 private:
  using Claim = core::v1::PersistentVolumeClaim;

  static api::ResourceQuantity SizeOf(const Claim& claim) {
    return api::ResourceList(claim.spec().resources().requests()).Get("storage");
  }

  static const std::string& ClassOf(const Claim& claim) {
    const auto older_form = claim.metadata().annotations().find("volume.beta.kubernetes.io/storage-class");
    return older_form != claim.metadata().annotations().end() ? older_form->second : claim.spec().storage_class_name();
  }
};

}  // namespace

AdmissionPluginPtr PersistentVolumeClaimResize() { return std::make_shared<ClaimResizePlugin>(); }

}  // namespace skiff::apiserver
