#include <algorithm>
#include <set>

#include "api/quantity.h"
#include "apiserver/validation/pod_spec.h"
#include "apiserver/validation/volume_source.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

void ValidateDataSource(const auto& source, const FieldPath& at) {
  at("name").Present(source.name());
  at("kind").Present(source.kind());
  at("apiGroup").EmptyOr(source.api_group(), api::CheckDnsSubdomain);
  if (source.api_group().empty() && source.kind() != "PersistentVolumeClaim")
    at.Invalid(source.kind(), "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
}

void ValidateDataSources(const core::v1::PersistentVolumeClaimSpec& spec, const FieldPath& at) {
  const core::v1::TypedLocalObjectReference& source = spec.data_source();
  const core::v1::TypedObjectReference& ref = spec.data_source_ref();
  if (spec.has_data_source()) ValidateDataSource(source, at("dataSource"));
  if (!spec.has_data_source_ref()) return;
  ValidateDataSource(ref, at("dataSourceRef"));
  at("dataSourceRef.namespace").EmptyOr(ref.namespace_(), api::CheckDnsLabel);
  if (!spec.has_data_source()) return;
  if (!ref.namespace_().empty()) {
    at.Invalid("dataSource may not be specified when dataSourceRef.namespace is");
  } else if (source.api_group() != ref.api_group() || source.kind() != ref.kind() || source.name() != ref.name()) {
    at.Invalid("dataSource must match dataSourceRef");
  }
}

}  // namespace

std::string_view CheckNoBacksteps(std::string_view path) {
  const bool steps_back = path.find("..") != std::string_view::npos && Contains(Split(path, '/'), "..");
  return steps_back ? "must not contain '..'" : "";
}

std::string_view CheckDescendingPath(std::string_view path) {
  return path.starts_with('/') ? "must be a relative path" : CheckNoBacksteps(path);
}

void ValidateAccessModes(const google::protobuf::RepeatedPtrField<std::string>& modes, const FieldPath& at) {
  if (modes.empty()) at.Required("at least 1 access mode is required");
  for (const std::string& mode : modes)
    at.OneOf(mode, {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
  const auto exclusive = std::count(modes.begin(), modes.end(), "ReadWriteOncePod");
  if (exclusive > 0 && exclusive < modes.size()) at.Forbidden("ReadWriteOncePod goes with no other mode");
}

void ValidateClaimSpec(const core::v1::PersistentVolumeClaimSpec& spec, const FieldPath& at) {
  ValidateAccessModes(spec.access_modes(), at("accessModes"));
  ValidateLabelSelector(spec.selector(), at("selector"));
  const auto storage = spec.resources().requests().find("storage");
  if (storage == spec.resources().requests().end()) {
    at("resources[storage]").Required();
  } else if (std::is_lteq(api::CompareQuantities(storage->second.text(), "0"))) {
    at("resources[storage]").Invalid(storage->second.text(), "must be greater than zero");
  }
  at("storageClassName").EmptyOr(spec.storage_class_name(), api::CheckDnsSubdomain);
  at("volumeMode").OneOf(spec.volume_mode(), {"Block", "Filesystem"});
  at("volumeAttributesClassName").EmptyOr(spec.volume_attributes_class_name(), api::CheckDnsSubdomain);
  ValidateDataSources(spec, at);
}

void ValidateEphemeralClaimNames(const core::v1::Pod& pod, const FieldPath& spec) {
  std::set<std::string> made;
  ForEachAt(pod.spec().volumes(), spec, "volumes", [&](const core::v1::Volume& volume, const FieldPath& at) {
    if (!volume.volume_source().has_ephemeral() || volume.name().empty()) return;
    const std::string& name = *made.insert(pod.metadata().name() + '-' + volume.name()).first;
    if (const std::string_view why = api::CheckDnsSubdomain(name); !why.empty())
      at("name").Invalid(volume.name(), fmt::format("the name of its claim, {}, {}", Quoted(name), why));
  });
  ForEachAt(pod.spec().volumes(), spec, "volumes", [&](const core::v1::Volume& volume, const FieldPath& at) {
    const std::string& name = volume.volume_source().persistent_volume_claim().claim_name();
    if (made.contains(name))
      at("persistentVolumeClaim.claimName").Invalid(name, "must not be the claim of an ephemeral volume");
  });
}

void ValidateProjectedTokens(const core::v1::PodSpec& spec, const FieldPath& at) {
  if (!spec.service_account_name().empty()) return;
  ForEachAt(spec.volumes(), at, "volumes", [](const core::v1::Volume& volume, const FieldPath& parent) {
    ForEachAt(volume.volume_source().projected().sources(), parent, "projected.sources",
              [](const core::v1::VolumeProjection& source, const FieldPath& here) {
                if (source.has_service_account_token())
                  here("serviceAccountToken").Forbidden("must not be specified when serviceAccountName is not set");
              });
  });
}

SeenNames ValidateVolumes(const core::v1::PodSpec& spec, const FieldPath& at) {
  SeenNames valid;
  ForEachAt(spec.volumes(), at, "volumes", [&](const core::v1::Volume& volume, const FieldPath& here) {
    const size_t before = here.mistakes();
    ValidateVolumeSource(volume.volume_source(), here);
    here("name").PresentAnd(volume.name(), api::CheckDnsLabel);
    const core::v1::ISCSIVolumeSource& iscsi = volume.volume_source().iscsi();
    if (iscsi.has_initiator_name() && volume.name().size() + iscsi.target_portal().size() >= 64)
      here("name").Invalid(volume.name(),
                           "must be under 64 characters with iscsi.targetPortal, given an initiatorName");
    if (valid.Has(volume.name())) here("name").Duplicate(volume.name());
    if (here.mistakes() == before) valid.Insert(volume.name());
  });
  return valid;
}

}  // namespace skiff::apiserver
