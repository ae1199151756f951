// CSI drivers, and the kinds in which they keep their books.

#include <algorithm>
#include <map>

#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/persistent_volume.h"
#include "apiserver/validation/volume_source.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::apiserver {
namespace {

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

  void DropDisabled(Object& driver, const DisabledFields& disabled, const FieldPath& root) const override {
    if (!driver.spec().has_node_allocatable_update_period_seconds()) return;
    disabled.Drop(*driver.mutable_spec(), "nodeAllocatableUpdatePeriodSeconds", "MutableCSINodeAllocatableCount",
                  root("spec"));
  }

  Result<> PrepareObject(Object& driver, const Object* old, Change& /*change*/) const override {
    if (old != nullptr && !SameMessage(driver.spec(), old->spec())) RaiseGeneration(*driver.mutable_metadata());
    return {};
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& driver, const FieldPath& root) const override {
    const storage::v1::CSIDriverSpec& spec = driver.spec();
    root("spec.fsGroupPolicy").OneOf(spec.fs_group_policy(), {"File", "None", "ReadWriteOnceWithFSType"});
    for (const std::string& mode : spec.volume_lifecycle_modes())
      root("spec.volumeLifecycleModes").OneOf(mode, {"Persistent", "Ephemeral"});
    SeenNames audiences;
    ForEachAt(spec.token_requests(), root, "spec.tokenRequests", [&](const auto& request, const FieldPath& at) {
      audiences.Unique(request.audience(), at("audience"));
      if (request.has_expiration_seconds())
        at("expirationSeconds").Between(request.expiration_seconds(), 600, int64_t{1} << 32);
    });
  }

  void CheckUpdate(const Object& driver, const Object& old, const FieldPath& root) const override {
    // The misspelling is Kubernetes'.
    root("spec.attachedRequired").Immutable(driver.spec().attach_required() == old.spec().attach_required());
    root("spec.volumeLifecycleModes")
        .Immutable(std::ranges::equal(driver.spec().volume_lifecycle_modes(), old.spec().volume_lifecycle_modes()));
  }
};

class CsiNodeStrategy final : public TypedStrategy<storage::v1::CSINode> {
 public:
  CsiNodeStrategy() : TypedStrategy({.update_needs_version = true, .delete_returns_object = true}) {}

 private:
  void Check(const Object& node, const FieldPath& root) const override {
    SeenNames names;
    ForEachAt(node.spec().drivers(), root, "spec.drivers", [&](const auto& driver, const FieldPath& at) {
      ValidateCsiDriverName(driver.name(), at("name"));
      names.Unique(driver.name(), at("name"));
      if (at("nodeID").Present(driver.node_id()) && driver.node_id().size() > 256)
        at("nodeID").Invalid(driver.node_id(), "must be no more than 256 characters");
      at("allocatable.count").AtLeast(driver.allocatable().count(), 0);
      SeenNames keys;
      for (const std::string& key : driver.topology_keys()) {
        at.PresentAnd(key, api::CheckQualifiedName);
        keys.Unique(key, at);
      }
    });
  }

  void CheckUpdate(const Object& node, const Object& old, const FieldPath& root) const override {
    std::map<std::string_view, const storage::v1::CSINodeDriver*> known;
    for (const storage::v1::CSINodeDriver& driver : old.spec().drivers()) known.emplace(driver.name(), &driver);
    for (const storage::v1::CSINodeDriver& driver : node.spec().drivers()) {
      const auto before = known.find(driver.name());
      if (before != known.end()) root("spec.drivers").Immutable(SameMessage(driver, *before->second));
    }
  }
};

class CsiStorageCapacityStrategy final : public TypedStrategy<storage::v1::CSIStorageCapacity> {
 public:
  CsiStorageCapacityStrategy() : TypedStrategy({.update_needs_version = true}) {}

 private:
  void Check(const Object& object, const FieldPath& root) const override {
    ValidateLabelSelector(object.node_topology(), root("nodeTopology"));
    root("storageClassName").Satisfies(object.storage_class_name(), api::CheckDnsSubdomain);
    if (object.capacity().text().starts_with('-'))
      root("capacity").Invalid(object.capacity().text(), "must be greater than or equal to 0");
  }

  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    root("nodeTopology").Immutable(SameMessage(object.node_topology(), old.node_topology()));
    root("storageClassName").Immutable(object.storage_class_name() == old.storage_class_name());
  }
};

class VolumeAttachmentStrategy final : public TypedStrategy<storage::v1::VolumeAttachment> {
 public:
  VolumeAttachmentStrategy() : TypedStrategy({.update_needs_version = true, .delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& attachment) const override {
    if (!attachment.spec().source().has_inline_volume_spec()) return;
    core::v1::PersistentVolumeSpec& spec = *attachment.mutable_spec()->mutable_source()->mutable_inline_volume_spec();
    DefaultPersistentVolumeSource(*spec.mutable_persistent_volume_source());
  }

  void DropDisabledStatus(Object& attachment, const DisabledFields& disabled, const FieldPath& root) const override {
    constexpr std::string_view kGate = "MutableCSINodeAllocatableCount";
    storage::v1::VolumeAttachmentStatus& status = *attachment.mutable_status();
    if (status.attach_error().has_error_code())
      disabled.Drop(*status.mutable_attach_error(), "errorCode", kGate, root("status.attachError"));
    if (status.detach_error().has_error_code())
      disabled.Drop(*status.mutable_detach_error(), "errorCode", kGate, root("status.detachError"));
  }

  void Check(const Object& attachment, const FieldPath& root) const override {
    const storage::v1::VolumeAttachmentSource& source = attachment.spec().source();
    ValidateCsiDriverName(attachment.spec().attacher(), root("spec.attacher"));
    root("spec.nodeName").Satisfies(attachment.spec().node_name(), api::CheckDnsSubdomain);
    if (source.has_persistent_volume_name() && source.has_inline_volume_spec()) {
      root("spec.source").Forbidden("may not have both inlineVolumeSpec and persistentVolumeName");
    } else if (source.has_persistent_volume_name()) {
      root("spec.source.persistentVolumeName").PresentAnd(source.persistent_volume_name(), api::CheckDnsSubdomain);
    } else if (source.has_inline_volume_spec()) {
      ValidateInlineVolumeSpec(source.inline_volume_spec(), root("spec.source.inlineVolumeSpec"));
    } else {
      root("spec.source").Required("must have one of inlineVolumeSpec and persistentVolumeName");
    }
  }

  void CheckUpdate(const Object& attachment, const Object& old, const FieldPath& root) const override {
    root("spec").Immutable(SameMessage(attachment.spec(), old.spec()));
  }

  void CheckStatus(const Object& attachment, const Object& /*old*/, const FieldPath& at) const override {
    constexpr size_t kMaxMetadataBytes = 256 << 10;
    constexpr size_t kMaxMessageBytes = 1024;
    const storage::v1::VolumeAttachmentStatus& status = attachment.status();
    size_t bytes = 0;
    for (const auto& [key, value] : status.attachment_metadata()) bytes += key.size() + value.size();
    if (bytes > kMaxMetadataBytes) at("attachmentMetadata").TooLong(kMaxMetadataBytes);
    if (status.attach_error().message().size() > kMaxMessageBytes) at("attachError.message").TooLong(kMaxMessageBytes);
    if (status.detach_error().message().size() > kMaxMessageBytes) at("detachError.message").TooLong(kMaxMessageBytes);
  }
};

}  // namespace

StrategyPtr StorageDriverStrategies(const api::Resource& resource) {
  return StrategyAmong<CsiDriverStrategy, CsiNodeStrategy, CsiStorageCapacityStrategy, VolumeAttachmentStrategy>(
      resource);
}

}  // namespace skiff::apiserver
