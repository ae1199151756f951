// Persistent volumes, their claims and their classes.

#include <map>
#include <set>

#include "api/resource_list.h"
#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/pod_spec.h"
#include "apiserver/validation/volume_source.h"
#include "base/text.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"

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

void ValidateVolumeCapacity(const api::QuantityMap& capacity, const FieldPath& at) {
  if (capacity.empty()) at.Required();
  if (capacity.size() != 1 || !capacity.contains("storage"))
    at.Add(NotSupportedCause(at.Text(), "", Quoted("storage")));
  for (const auto& [name, amount] : api::ResourceList(capacity)) {
    if (amount <= api::ResourceQuantity()) at.Key(name).Invalid(amount.Text(), "must be greater than zero");
  }
}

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

  void Check(const Object& volume, const FieldPath& root) const override {
    const core::v1::PersistentVolumeSpec& spec = volume.spec();
    const core::v1::PersistentVolumeSource& source = spec.persistent_volume_source();
    const FieldPath at = root("spec");
    ValidateAccessModes(spec.access_modes(), at("accessModes"));
    ValidateVolumeCapacity(spec.capacity(), at("capacity"));
    const std::string& reclaim = spec.persistent_volume_reclaim_policy();
    at("persistentVolumeReclaimPolicy").OneOf(reclaim, {"Delete", "Recycle", "Retain"});
    if (reclaim == "Recycle" && source.host_path().path() == "/")
      at("persistentVolumeReclaimPolicy").Forbidden("may not be 'Recycle' for a hostPath mount of '/'");
    at("volumeMode").OneOf(spec.volume_mode(), {"Block", "Filesystem"});
    at("storageClassName").EmptyOr(spec.storage_class_name(), api::CheckDnsSubdomain);
    ValidateVolumeSource(source, at);
    if (spec.node_affinity().has_required()) {
      ValidateNodeSelector(spec.node_affinity().required(), at("nodeAffinity.required"));
    } else if (spec.has_node_affinity()) {
      at("nodeAffinity.required").Required();
    } else if (source.has_local()) {
      at("nodeAffinity").Required("Local volume requires node affinity");
    }
    if (!spec.has_volume_attributes_class_name()) return;
    at("volumeAttributesClassName").PresentAnd(spec.volume_attributes_class_name(), api::CheckDnsSubdomain);
    if (!source.has_csi()) at("csi").Required("when volumeAttributesClassName is specified");
  }

  void CheckUpdate(const Object& volume, const Object& old, const FieldPath& root) const override {
    if (old.spec().has_volume_attributes_class_name() && !volume.spec().has_volume_attributes_class_name())
      root("spec.volumeAttributesClassName").Forbidden("may not be removed once it is set");
    root("volumeMode").Immutable(volume.spec().volume_mode() == old.spec().volume_mode());
    if (old.spec().has_node_affinity())
      root("nodeAffinity").Immutable(SameMessage(volume.spec().node_affinity(), old.spec().node_affinity()));
    if (SameMessage(volume.spec().persistent_volume_source(), old.spec().persistent_volume_source())) return;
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

class StorageClassStrategy final : public TypedStrategy<storage::v1::StorageClass> {
 public:
  StorageClassStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& object) const override {
    if (!object.has_reclaim_policy()) object.set_reclaim_policy("Delete");
    if (!object.has_volume_binding_mode()) object.set_volume_binding_mode("Immediate");
  }

  void Check(const Object& object, const FieldPath& root) const override {
    root("provisioner").PresentAnd(Lower(object.provisioner()), api::CheckQualifiedName);
    if (object.parameters().contains("")) root("parameters").Invalid("", "a key may not be empty");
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

}  // namespace

StrategyPtr VolumeStrategies(const api::Resource& resource) {
  return StrategyAmong<ClaimStrategy, PersistentVolumeStrategy, StorageClassStrategy>(resource);
}

}  // namespace skiff::apiserver
