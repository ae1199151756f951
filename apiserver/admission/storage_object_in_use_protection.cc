#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/volume_attributes_class.pb.h"

namespace skiff::apiserver {
namespace {

class StorageProtectionPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    Protect(CreatedAs<core::v1::PersistentVolumeClaim>(change), "kubernetes.io/pvc-protection");
    Protect(CreatedAs<core::v1::PersistentVolume>(change), "kubernetes.io/pv-protection");
    Protect(CreatedAs<storage::v1::VolumeAttributesClass>(change), "kubernetes.io/vac-protection");
    return {};
  }

 private:
  static void Protect(auto* object, const char* finalizer) {
    if (object != nullptr && !Contains(object->metadata().finalizers(), finalizer))
      object->mutable_metadata()->add_finalizers(finalizer);
  }
};

}  // namespace

AdmissionPluginPtr StorageObjectInUseProtection() { return std::make_shared<StorageProtectionPlugin>(); }

}  // namespace skiff::apiserver
