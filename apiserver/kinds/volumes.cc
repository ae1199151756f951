// Persistent volumes, their claims and their classes.

#include <map>
#include <set>

#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/empty_maps.h"
#include "apiserver/validation/persistent_volume.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"
#include "proto/storage/v1/volume_attributes_class.pb.h"

namespace skiff::apiserver {
namespace {

// dataSource is the older field. Alone, it is ignored unless it names a claim or a snapshot. Each fills in the other.
void AlignDataSources(core::v1::PersistentVolumeClaimSpec& spec) {
  const auto copy = [](const auto& from, auto& to) {
    if (from.has_api_group()) to.set_api_group(from.api_group());
    to.set_kind(from.kind());
    to.set_name(from.name());
  };
  if (spec.has_data_source_ref()) {
    if (!spec.has_data_source() && spec.data_source_ref().namespace_().empty())
      copy(spec.data_source_ref(), *spec.mutable_data_source());
    return;
  }
  const core::v1::TypedLocalObjectReference& source = spec.data_source();
  if ((source.kind() == "PersistentVolumeClaim" && source.api_group().empty()) ||
      (source.kind() == "VolumeSnapshot" && source.api_group() == "snapshot.storage.k8s.io")) {
    copy(source, *spec.mutable_data_source_ref());
  } else {
    spec.clear_data_source();
  }
}

class ClaimStrategy final : public TypedStrategy<core::v1::PersistentVolumeClaim> {
 public:
  ClaimStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& claim) const override {
    DefaultClaimSpec(*claim.mutable_spec());
    FillIn(claim.mutable_status()->mutable_phase(), "Pending");
    DefaultResourceList(*claim.mutable_status()->mutable_capacity());
    DefaultResourceList(*claim.mutable_status()->mutable_allocated_resources());
  }

  void DropDisabled(Object& claim, const DisabledFields& disabled, const FieldPath& root) const override {
    core::v1::PersistentVolumeClaimSpec& spec = *claim.mutable_spec();
    if (!spec.data_source_ref().namespace_().empty() &&
        disabled.Drop(*spec.mutable_data_source_ref(), "namespace", "CrossNamespaceVolumeDataSource",
                      root("spec.dataSourceRef"))) {
      spec.clear_data_source_ref();
    }
  }

  Result<> PrepareObject(Object& claim, const Object* old, Change& /*change*/) const override {
    // The spec is immutable, so sources that were stored unaligned must stay so.
    const bool as_stored = old != nullptr && SameMessage(claim.spec().data_source(), old->spec().data_source()) &&
                           SameMessage(claim.spec().data_source_ref(), old->spec().data_source_ref()) &&
                           (old->spec().has_data_source() || old->spec().has_data_source_ref());
    if (!as_stored) AlignDataSources(*claim.mutable_spec());
    return {};
  }

  void Check(const Object& claim, const FieldPath& root) const override {
    ValidateClaimSpec(claim.spec(), root("spec"));
  }

  void CheckUpdate(const Object& claim, const Object& old, const FieldPath& root) const override {
    ValidateClaimUpdate(claim, old, root);
  }

  void CheckStatus(const Object& claim, const Object& /*old*/, const FieldPath& at) const override {
    ValidateClaimStatus(claim.status(), at);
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
    DefaultPersistentVolumeSource(*spec.mutable_persistent_volume_source());
  }

  Result<> PrepareObject(Object& volume, const Object* old, Change& change) const override {
    if (old == nullptr)
      *volume.mutable_status()->mutable_last_phase_transition_time() = api::Timestamp(change.registry.clock().Now());
    return {};
  }

  // The time follows the phase, unless the writer gives one.
  Result<> PrepareStatusChange(Object& volume, const Object& old, Change& change) const override {
    const meta::v1::Time& before = old.status().last_phase_transition_time();
    meta::v1::Time& time = *volume.mutable_status()->mutable_last_phase_transition_time();
    if (time.seconds() != 0 && time.seconds() != before.seconds()) return {};
    time = volume.status().phase() == old.status().phase() ? before : api::Timestamp(change.registry.clock().Now());
    return {};
  }

  void Check(const Object& volume, const FieldPath& root) const override {
    ValidatePersistentVolumeSpec(volume.spec(), root("spec"));
    const auto& iscsi = volume.spec().persistent_volume_source().iscsi();
    if (iscsi.has_initiator_name() && volume.metadata().name().size() + iscsi.target_portal().size() >= 64) {
      root("spec.iscsi.targetportal")
          .Invalid(iscsi.target_portal(), "must be under 64 characters with the volume's name, given an initiatorName");
    }
  }

  void CheckUpdate(const Object& volume, const Object& old, const FieldPath& root) const override {
    if (old.spec().has_volume_attributes_class_name() && !volume.spec().has_volume_attributes_class_name())
      root("spec.volumeAttributesClassName").Forbidden("may not be removed once it is set");
    root("volumeMode").Immutable(volume.spec().volume_mode() == old.spec().volume_mode());
    if (old.spec().has_node_affinity())
      root("nodeAffinity").Immutable(SameMessage(volume.spec().node_affinity(), old.spec().node_affinity()));
    core::v1::PersistentVolumeSource source = volume.spec().persistent_volume_source();
    // A volume that is older than expansion may be given the Secret for it.
    if (source.has_csi() && !old.spec().persistent_volume_source().csi().has_controller_expand_secret_ref())
      source.mutable_csi()->clear_controller_expand_secret_ref();
    if (SameMessage(source, old.spec().persistent_volume_source())) return;
    root("spec.persistentvolumesource").Forbidden("is immutable after creation");
  }
};

void ValidateAllowedTopologies(const storage::v1::StorageClass& object, const FieldPath& root) {
  using Term = std::map<std::string_view, std::set<std::string_view>>;
  std::set<Term> terms = {Term()};  // Kubernetes calls an empty one a duplicate.
  ForEachAt(object.allowed_topologies(), root, "allowedTopologies", [&](const auto& topology, const FieldPath& at) {
    Term term;
    ForEachAt(topology.match_label_expressions(), at, "matchLabelExpressions",
              [&](const auto& each, const FieldPath& here) {
                here("key").Satisfies(each.key(), api::CheckQualifiedName);
                if (term.contains(each.key())) here("key").Duplicate(each.key());
                if (each.values().empty()) here("values").Required();
                std::set<std::string_view>& values = term[each.key()];
                values.clear();
                ForEachAt(each.values(), here, "values", [&](const std::string& value, const FieldPath& place) {
                  if (!values.insert(value).second) place.Duplicate(value);
                });
              });
    if (!terms.insert(std::move(term)).second) at("matchLabelExpressions").Duplicate("");
  });
}

void ValidateClassParameters(const api::StringMap& parameters, const FieldPath& at) {
  constexpr size_t kMaxParameters = 512;
  constexpr size_t kMaxBytes = 256 << 10;
  if (parameters.size() > kMaxParameters) return at.TooLong(kMaxParameters);
  if (parameters.contains("")) at.Invalid("", "a key may not be empty");
  size_t bytes = 0;
  for (const auto& [key, value] : parameters) bytes += key.size() + value.size();
  if (bytes > kMaxBytes) at.TooLong(kMaxBytes);
}

class StorageClassStrategy final : public TypedStrategy<storage::v1::StorageClass> {
 public:
  StorageClassStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& object) const override {
    if (!object.has_reclaim_policy()) object.set_reclaim_policy("Delete");
    if (!object.has_volume_binding_mode()) object.set_volume_binding_mode("Immediate");
  }

  Result<> PrepareObject(Object& /*object*/, const Object* old, Change& change) const override {
    if (old == nullptr || !old->parameters().empty()) return {};
    return ForbidEmptyMap(change, "parameters");
  }

  void Check(const Object& object, const FieldPath& root) const override {
    root("provisioner").PresentAnd(Lower(object.provisioner()), api::CheckQualifiedName);
    ValidateClassParameters(object.parameters(), root("parameters"));
    if (!object.reclaim_policy().empty()) root("reclaimPolicy").OneOf(object.reclaim_policy(), {"Delete", "Retain"});
    ValidateAllowedTopologies(object, root);
    root("volumeBindingMode").OneOf(object.volume_binding_mode(), {"Immediate", "WaitForFirstConsumer"});
  }

  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    ForbidSetFields({{"parameters", !SameStrings(object.parameters(), old.parameters())},
                     {"provisioner", object.provisioner() != old.provisioner()},
                     {"reclaimPolicy", object.reclaim_policy() != old.reclaim_policy()}},
                    "may not be updated", root);
    root("volumeBindingMode").Immutable(object.volume_binding_mode() == old.volume_binding_mode());
  }
};

class AttributesClassStrategy final : public TypedStrategy<storage::v1::VolumeAttributesClass> {
 public:
  AttributesClassStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void Check(const Object& object, const FieldPath& root) const override {
    root("driverName").PresentAnd(Lower(object.driver_name()), api::CheckQualifiedName);
    if (object.parameters().empty()) root("parameters").Required("must have at least one key");
    ValidateClassParameters(object.parameters(), root("parameters"));
  }

  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    ForbidSetFields({{"driverName", object.driver_name() != old.driver_name()},
                     {"parameters", !SameStrings(object.parameters(), old.parameters())}},
                    "may not be updated", root);
  }
};

}  // namespace

StrategyPtr VolumeStrategies(const api::Resource& resource) {
  return StrategyAmong<ClaimStrategy, PersistentVolumeStrategy, StorageClassStrategy, AttributesClassStrategy>(
      resource);
}

}  // namespace skiff::apiserver
