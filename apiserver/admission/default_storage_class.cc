#include "api/storage_class.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/registry/keys.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::apiserver {
namespace {

class DefaultStorageClassPlugin final : public AdmissionPlugin {
 public:
  explicit DefaultStorageClassPlugin(Registry& registry)
      : default_(registry.store(), {KeyPrefix(api::ResourceOf<storage::v1::StorageClass>())}, [&registry] {
          const auto is_default = [](std::string_view stored) {
            return !api::DefaultStorageClassName(std::vector{Share(std::string(stored))}).empty();
          };
          return api::DefaultStorageClassName(
              ReadWhere(registry.store(), api::ResourceOf<storage::v1::StorageClass>(), "default", is_default));
        }) {}

  Result<> Mutate(Change& change) override {
    auto* claim = CreatedAs<core::v1::PersistentVolumeClaim>(change);
    if (claim == nullptr || claim->spec().has_storage_class_name() ||
        claim->metadata().annotations().contains("volume.beta.kubernetes.io/storage-class")) {
      return {};
    }
    if (const auto name = default_.Get(); !name->empty()) claim->mutable_spec()->set_storage_class_name(*name);
    return {};
  }

 private:
  CachedView<std::string> default_;
};

}  // namespace

AdmissionPluginPtr DefaultStorageClass(Registry& registry) {
  return std::make_shared<DefaultStorageClassPlugin>(registry);
}

}  // namespace skiff::apiserver
