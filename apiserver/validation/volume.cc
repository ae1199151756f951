#include <google/protobuf/descriptor.h>

#include "api/quantity.h"
#include "api/wire.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

void ValidateFileMode(int32_t mode, const FieldPath& at) {
  if (mode < 0 || mode > 0777) at.Invalid(mode, "must be a number between 0 and 0777 (octal), both inclusive");
}

void ValidateProjectedFile(const auto& file, const FieldPath& at) {
  if (at("path").PresentAnd(file.path(), CheckDescendingPath) && file.path().starts_with("..")) {
    at("path").Invalid(file.path(), "must not start with '..'");
  }
  ValidateFileMode(file.mode(), at("mode"));
}

void ValidateKeyItems(const auto& source, const FieldPath& parent) {
  ForEachAt(source.items(), parent, "items", [](const core::v1::KeyToPath& item, const FieldPath& at) {
    at("key").Present(item.key());
    ValidateProjectedFile(item, at);
  });
}

void ValidateNamedKeys(const auto& source, const FieldPath& at) {
  at("name").Present(source.local_object_reference().name());
  ValidateKeyItems(source, at);
}

void ValidateDownwardItems(const auto& source, const FieldPath& at) {
  for (const core::v1::DownwardAPIVolumeFile& file : source.items()) {
    ValidateProjectedFile(file, at);
    if (file.has_field_ref()) {
      ValidateFieldRef(
          file.field_ref(),
          {"metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"},
          at("fieldRef"));
      if (file.has_resource_field_ref())
        at.Invalid("fieldRef and resourceFieldRef can not be specified simultaneously");
    } else if (file.has_resource_field_ref()) {
      at("resourceFieldRef.containerName").Present(file.resource_field_ref().container_name());
      ValidateResourceFieldRef(file.resource_field_ref(), at("resourceFieldRef"));
    } else {
      at.Required("one of fieldRef and resourceFieldRef is required");
    }
  }
}

void ValidateProjection(const core::v1::VolumeProjection& projection, const FieldPath& at) {
  if (projection.has_secret()) ValidateNamedKeys(projection.secret(), at("secret"));
  if (projection.has_config_map()) ValidateNamedKeys(projection.config_map(), at("configMap"));
  if (projection.has_downward_api()) ValidateDownwardItems(projection.downward_api(), at("downwardAPI"));
  if (projection.has_service_account_token()) {
    const auto& token = projection.service_account_token();
    at("serviceAccountToken.expirationSeconds").Between(token.expiration_seconds(), 600, int64_t{1} << 32);
    at("serviceAccountToken.path").PresentAnd(token.path(), CheckDescendingPath);
  }
  if (projection.has_secret() + projection.has_config_map() + projection.has_downward_api() +
          projection.has_service_account_token() >
      1) {
    at.Forbidden("may not specify more than 1 volume type per source");
  }
}

void ValidateFileSources(const core::v1::VolumeSource& source, const FieldPath& at) {
  if (source.has_secret()) {
    at("secret.secretName").Present(source.secret().secret_name());
    ValidateFileMode(source.secret().default_mode(), at("secret.defaultMode"));
    ValidateKeyItems(source.secret(), at("secret"));
  }
  if (source.has_config_map()) {
    ValidateFileMode(source.config_map().default_mode(), at("configMap.defaultMode"));
    ValidateNamedKeys(source.config_map(), at("configMap"));
  }
  if (source.has_downward_api()) {
    ValidateFileMode(source.downward_api().default_mode(), at("downwardAPI.defaultMode"));
    ValidateDownwardItems(source.downward_api(), at("downwardAPI"));
  }
  if (source.has_projected()) {
    ValidateFileMode(source.projected().default_mode(), at("projected.defaultMode"));
    ForEachAt(source.projected().sources(), at, "projected.sources", ValidateProjection);
  }
}

void ValidateDiskSources(const core::v1::VolumeSource& source, const FieldPath& at) {
  if (source.empty_dir().size_limit().text().starts_with('-'))
    at("emptyDir.sizeLimit").Forbidden("must not be negative");
  if (source.has_host_path()) {
    const std::string& path = source.host_path().path();
    if (at("hostPath.path").Present(path) && Contains(Split(path, '/'), "..")) {
      at("hostPath.path").Invalid(path, "must not contain '..'");
    }
    if (!path.empty())
      at("hostPath.type")
          .OneOf(source.host_path().type(),
                 {"", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"});
  }
  if (source.has_nfs()) {
    at("nfs.server").Present(source.nfs().server());
    at("nfs.path").Present(source.nfs().path());
    if (!source.nfs().path().starts_with('/')) at("nfs.path").Invalid(source.nfs().path(), "must be an absolute path");
  }
  if (source.has_persistent_volume_claim()) {
    at("persistentVolumeClaim.claimName").Present(source.persistent_volume_claim().claim_name());
  }
  if (source.has_csi()) at("csi.driver").Present(source.csi().driver());
  if (source.ephemeral().has_volume_claim_template()) {
    ValidateClaimSpec(source.ephemeral().volume_claim_template().spec(), at("ephemeral.volumeClaimTemplate.spec"));
  } else if (source.has_ephemeral()) {
    at("ephemeral.volumeClaimTemplate").Required();
  }
}

// There are thirty types, so they are counted on the wire, where each is one field.
void ValidateOneVolumeType(const core::v1::VolumeSource& source, const FieldPath& at) {
  const std::string bytes = source.SerializeAsString();
  api::wire::Reader reader(bytes);
  bool first = true;
  for (api::wire::Field field; reader.Next(field); first = false) {
    // Kubernetes looks at emptyDir before hostPath, though their numbers go the other way.
    const bool swapped = source.has_host_path() && field.number == core::v1::VolumeSource::kEmptyDirFieldNumber;
    if (first) continue;
    const auto* extra = source.GetDescriptor()->FindFieldByNumber(static_cast<int>(field.number));
    if (extra != nullptr)
      at(swapped ? "hostPath" : extra->json_name()).Forbidden("may not specify more than 1 volume type");
  }
}

}  // namespace

std::string_view CheckDescendingPath(std::string_view path) {
  if (path.starts_with('/')) return "must be a relative path";
  return Contains(Split(path, '/'), "..") ? "must not contain '..'" : "";
}

void ValidateAccessModes(const google::protobuf::RepeatedPtrField<std::string>& modes, const FieldPath& at) {
  if (modes.empty()) at.Required("at least 1 access mode is required");
  for (const std::string& mode : modes)
    at.OneOf(mode, {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
  if (modes.size() > 1 && Contains(modes, "ReadWriteOncePod")) at.Forbidden("ReadWriteOncePod goes with no other mode");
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
}

void ValidateVolumes(const core::v1::PodSpec& spec, const FieldPath& at, SeenNames& names) {
  SeenNames declared;
  ForEachAt(spec.volumes(), at, "volumes", [&](const core::v1::Volume& volume, const FieldPath& here) {
    ValidateOneVolumeType(volume.volume_source(), here);
    ValidateFileSources(volume.volume_source(), here);
    ValidateDiskSources(volume.volume_source(), here);
    here("name").PresentAnd(volume.name(), api::CheckDnsLabel);
    declared.Unique(volume.name(), here("name"));
    names.Insert(volume.name());
  });
}

}  // namespace skiff::apiserver
