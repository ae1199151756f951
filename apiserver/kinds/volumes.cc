// Persistent volumes, their claims and their classes.

#include "api/resource_list.h"
#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/pod_spec.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::apiserver {
namespace {

class ClaimStrategy final : public TypedStrategy<core::v1::PersistentVolumeClaim> {
 public:
  ClaimStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& claim) const override {
    DefaultClaimSpec(*claim.mutable_spec());
    FillIn(claim.mutable_status()->mutable_phase(), "Pending");
  }

  void Check(const Object& claim, const FieldPath& root) const override {
    ValidateClaimSpec(claim.spec(), root("spec"));
  }

  void CheckUpdate(const Object& claim, const Object& old, const FieldPath& root) const override {
    core::v1::PersistentVolumeClaimSpec allowed = old.spec();
    FillIn(allowed.mutable_volume_name(), claim.spec().volume_name());
    if (!allowed.has_storage_class_name() && claim.spec().has_storage_class_name()) {
      allowed.set_storage_class_name(claim.spec().storage_class_name());
    }
    if (claim.status().phase() == "Bound") {
      *allowed.mutable_resources()->mutable_requests() = claim.spec().resources().requests();
      if (claim.spec().has_volume_attributes_class_name())
        allowed.set_volume_attributes_class_name(claim.spec().volume_attributes_class_name());
    }
    // A request may be lowered only to take back an expansion that has not happened.
    const auto storage = [](const api::QuantityMap& amounts) { return api::ResourceList(amounts).Get("storage"); };
    const api::ResourceQuantity wanted = storage(claim.spec().resources().requests());
    if (wanted < storage(old.spec().resources().requests()) && wanted <= storage(old.status().capacity()))
      root("spec.resources.requests.storage").Forbidden("can be lowered only to more than status.capacity");
    if (SameMessage(allowed, claim.spec())) return;
    root("spec").Forbidden(
        "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims");
  }
};

class PersistentVolumeStrategy final : public TypedStrategy<core::v1::PersistentVolume> {
 public:
  PersistentVolumeStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& volume) const override {
    core::v1::PersistentVolumeSpec& spec = *volume.mutable_spec();
    FillIn(volume.mutable_status()->mutable_phase(), "Pending");
    FillIn(spec.mutable_persistent_volume_reclaim_policy(), "Retain");
    if (!spec.has_volume_mode()) spec.set_volume_mode("Filesystem");
    DefaultResourceList(*spec.mutable_capacity());
    if (spec.persistent_volume_source().has_host_path())
      spec.mutable_persistent_volume_source()->mutable_host_path()->mutable_type();
  }

  Result<> PrepareObject(Object& volume, const Object* old, Change& change) const override {
    if (old == nullptr)
      *volume.mutable_status()->mutable_last_phase_transition_time() = api::Timestamp(change.registry.clock().Now());
    return {};
  }

  void Check(const Object& volume, const FieldPath& root) const override {
    const core::v1::PersistentVolumeSpec& spec = volume.spec();
    const FieldPath at = root("spec");
    ValidateAccessModes(spec.access_modes(), at("accessModes"));
    if (!spec.capacity().contains("storage")) at("capacity").Required();
    ValidateResourceList(spec.capacity(), at("capacity"));
    at("persistentVolumeReclaimPolicy").OneOf(spec.persistent_volume_reclaim_policy(), {"Delete", "Recycle", "Retain"});
    at("volumeMode").OneOf(spec.volume_mode(), {"Block", "Filesystem"});
    if (spec.persistent_volume_source().ByteSizeLong() == 0) at.Required("must specify a volume type");
    if (spec.has_node_affinity()) {
      ValidateNodeSelector(spec.node_affinity().required(), at("nodeAffinity.required"));
    } else if (spec.persistent_volume_source().has_local()) {
      at("nodeAffinity").Required("Local volume requires node affinity");
    }
  }

  void CheckUpdate(const Object& volume, const Object& old, const FieldPath& root) const override {
    root("volumeMode").Immutable(volume.spec().volume_mode() == old.spec().volume_mode());
    if (old.spec().has_node_affinity())
      root("nodeAffinity").Immutable(SameMessage(volume.spec().node_affinity(), old.spec().node_affinity()));
    if (SameMessage(volume.spec().persistent_volume_source(), old.spec().persistent_volume_source())) return;
    root("spec.persistentvolumesource").Forbidden("is immutable after creation");
  }
};

class StorageClassStrategy final : public TypedStrategy<storage::v1::StorageClass> {
 public:
  StorageClassStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& object) const override {
    if (!object.has_reclaim_policy()) object.set_reclaim_policy("Delete");
    if (!object.has_volume_binding_mode()) object.set_volume_binding_mode("Immediate");
  }

  void Check(const Object& object, const FieldPath& root) const override {
    root("provisioner").Present(object.provisioner());
    root("reclaimPolicy").OneOf(object.reclaim_policy(), {"Delete", "Retain"});
    root("volumeBindingMode").OneOf(object.volume_binding_mode(), {"Immediate", "WaitForFirstConsumer"});
  }

  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    root("parameters").Immutable(SameStrings(object.parameters(), old.parameters()));
    root("provisioner").Immutable(object.provisioner() == old.provisioner());
    root("reclaimPolicy").Immutable(object.reclaim_policy() == old.reclaim_policy());
    root("volumeBindingMode").Immutable(object.volume_binding_mode() == old.volume_binding_mode());
  }
};

class CsiDriverStrategy final : public TypedStrategy<storage::v1::CSIDriver> {
 public:
  CsiDriverStrategy() : TypedStrategy({.update_needs_version = true, .delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& driver) const override {
    storage::v1::CSIDriverSpec& spec = *driver.mutable_spec();
    if (!spec.has_attach_required()) spec.set_attach_required(true);
    if (!spec.has_fs_group_policy()) spec.set_fs_group_policy("ReadWriteOnceWithFSType");
    if (spec.volume_lifecycle_modes().empty()) spec.add_volume_lifecycle_modes("Persistent");
    spec.set_pod_info_on_mount(spec.pod_info_on_mount());
    spec.set_storage_capacity(spec.storage_capacity());
    spec.set_requires_republish(spec.requires_republish());
    spec.set_se_linux_mount(spec.se_linux_mount());
  }
};

// For the kinds in which a storage driver keeps its own books.
template <typename T>
class DriverRecordStrategy final : public TypedStrategy<T> {
 public:
  DriverRecordStrategy()
      : TypedStrategy<T>({.update_needs_version = true,
                          .delete_returns_object = !std::is_same_v<T, storage::v1::CSIStorageCapacity>}) {}
};

}  // namespace

StrategyPtr VolumeStrategies(const api::Resource& resource) {
  return StrategyAmong<ClaimStrategy, PersistentVolumeStrategy, StorageClassStrategy, CsiDriverStrategy,
                       DriverRecordStrategy<storage::v1::CSINode>,
                       DriverRecordStrategy<storage::v1::CSIStorageCapacity>,
                       DriverRecordStrategy<storage::v1::VolumeAttachment>>(resource);
}

}  // namespace skiff::apiserver
