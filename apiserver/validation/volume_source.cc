#include "apiserver/validation/volume_source.h"

#include <re2/re2.h>

#include <concepts>

#include "api/codec.h"
#include "api/schema.h"
#include "api/wire.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// Several types have one message for pods, and a similar one for PersistentVolumes.
template <typename T, typename OfPod, typename Persistent>
concept EitherSource = std::same_as<T, OfPod> || std::same_as<T, Persistent>;

void ValidateFileMode(int32_t mode, const FieldPath& at) {
  if (mode < 0 || mode > 0777) at.Invalid(mode, "must be a number between 0 and 0777 (octal), both inclusive");
}

std::string_view CheckProjectedPath(std::string_view path) {
  return path.starts_with("..") && !path.starts_with("../") ? "must not start with '..'" : CheckDescendingPath(path);
}

void ValidateProjectedFile(const auto& file, const FieldPath& at) {
  at("path").PresentAnd(file.path(), CheckProjectedPath);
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

void ValidateSource(const core::v1::SecretVolumeSource& source, const FieldPath& at) {
  at("secretName").Present(source.secret_name());
  ValidateFileMode(source.default_mode(), at("defaultMode"));
  ValidateKeyItems(source, at);
}

void ValidateSource(const core::v1::ConfigMapVolumeSource& source, const FieldPath& at) {
  ValidateFileMode(source.default_mode(), at("defaultMode"));
  ValidateNamedKeys(source, at);
}

void ValidateSource(const core::v1::DownwardAPIVolumeSource& source, const FieldPath& at) {
  ValidateFileMode(source.default_mode(), at("defaultMode"));
  ValidateDownwardItems(source, at);
}

void ValidateSource(const core::v1::ProjectedVolumeSource& source, const FieldPath& at) {
  ValidateFileMode(source.default_mode(), at("defaultMode"));
  SeenNames paths;
  const auto take_paths = [&](const auto& projection) {
    for (const auto& file : projection.items()) {
      if (!file.path().empty() && !paths.Insert(file.path())) at.Invalid(file.path(), "conflicting duplicate paths");
    }
  };
  ForEachAt(source.sources(), at, "sources", [&](const core::v1::VolumeProjection& each, const FieldPath& here) {
    if (each.has_secret()) ValidateNamedKeys(each.secret(), here("secret"));
    if (each.has_config_map()) ValidateNamedKeys(each.config_map(), here("configMap"));
    if (each.has_downward_api()) ValidateDownwardItems(each.downward_api(), here("downwardAPI"));
    take_paths(each.secret());
    take_paths(each.config_map());
    take_paths(each.downward_api());
    if (each.has_service_account_token()) {
      const auto& token = each.service_account_token();
      here("serviceAccountToken.expirationSeconds").Between(token.expiration_seconds(), 600, int64_t{1} << 32);
      at("path").PresentAnd(token.path(), CheckProjectedPath);
    }
    if (each.has_secret() + each.has_config_map() + each.has_downward_api() + each.has_service_account_token() > 1)
      here.Forbidden("may not specify more than 1 volume type per source");
  });
}

void ValidateSource(const core::v1::EmptyDirVolumeSource& source, const FieldPath& at) {
  if (source.size_limit().text().starts_with('-')) at("sizeLimit").Forbidden("must not be negative");
}

void ValidateSource(const core::v1::HostPathVolumeSource& source, const FieldPath& at) {
  if (!at("path").Present(source.path())) return;
  at("path").Satisfies(source.path(), CheckNoBacksteps);
  at("type").OneOf(source.type(), {"", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File",
                                   "FileOrCreate", "Socket"});
}

void ValidateSource(const core::v1::LocalVolumeSource& source, const FieldPath& at) {
  at("path").PresentAnd(source.path(), CheckNoBacksteps);
}

void ValidateSource(const core::v1::NFSVolumeSource& source, const FieldPath& at) {
  at("server").Present(source.server());
  at("path").Present(source.path());
  if (!source.path().starts_with('/')) at("path").Invalid(source.path(), "must be an absolute path");
}

void ValidateSource(const core::v1::PersistentVolumeClaimVolumeSource& source, const FieldPath& at) {
  at("claimName").Present(source.claim_name());
}

void ValidateSource(const core::v1::EphemeralVolumeSource& source, const FieldPath& parent) {
  const FieldPath at = parent("volumeClaimTemplate");
  if (!source.has_volume_claim_template()) return at.Required();
  ValidateClaimTemplateMetadata(source.volume_claim_template().metadata(), at("metadata"));
  ValidateClaimSpec(source.volume_claim_template().spec(), at("spec"));
}

void ValidateSource(const core::v1::CSIVolumeSource& source, const FieldPath& at) {
  ValidateCsiDriverName(source.driver(), at("driver"));
  const std::string& secret = source.node_publish_secret_ref().name();
  if (source.has_node_publish_secret_ref() && at("nodePublishSecretRef.name").Present(secret))
    at("name").Satisfies(secret, api::CheckDnsSubdomain);
}

void ValidateSource(const core::v1::CSIPersistentVolumeSource& source, const FieldPath& at) {
  ValidateCsiDriverName(source.driver(), at("driver"));
  at("volumeHandle").Present(source.volume_handle());
  const auto check = [](const core::v1::SecretReference& secret, const FieldPath& here) {
    here("name").PresentAnd(secret.name(), api::CheckDnsSubdomain);
    here("namespace").PresentAnd(secret.namespace_(), api::CheckDnsLabel);
  };
  if (source.has_controller_publish_secret_ref())
    check(source.controller_publish_secret_ref(), at("controllerPublishSecretRef"));
  if (source.has_controller_expand_secret_ref())
    check(source.controller_expand_secret_ref(), at("controllerExpandSecretRef"));
  if (source.has_node_publish_secret_ref()) check(source.node_publish_secret_ref(), at("nodePublishSecretRef"));
  if (source.has_node_expand_secret_ref()) check(source.node_expand_secret_ref(), at("nodeExpandSecretRef"));
}

void ValidateSource(const core::v1::GitRepoVolumeSource& source, const FieldPath& at) {
  at("repository").Present(source.repository());
  at("directory").Satisfies(source.directory(), CheckDescendingPath);
}

void ValidateSource(const core::v1::GCEPersistentDiskVolumeSource& source, const FieldPath& at) {
  at("pdName").Present(source.pd_name());
  at("partition").Between(source.partition(), 0, 255);
}

void ValidateSource(const core::v1::AWSElasticBlockStoreVolumeSource& source, const FieldPath& at) {
  at("volumeID").Present(source.volume_id());
  at("partition").Between(source.partition(), 0, 255);
}

std::string_view CheckIscsiName(std::string_view name) {
  static const RE2 kName(R"(iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})");
  return RE2::FullMatch(std::string(name), kName) ? "" : "must be an iSCSI name in the iqn, eui or naa format";
}

template <EitherSource<core::v1::ISCSIVolumeSource, core::v1::ISCSIPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("targetPortal").Present(source.target_portal());
  at("iqn").PresentAnd(source.iqn(), CheckIscsiName);
  at("lun").Between(source.lun(), 0, 255);
  if ((source.chap_auth_discovery() || source.chap_auth_session()) && !source.has_secret_ref())
    at("secretRef").Required();
  if (std::same_as<T, core::v1::ISCSIPersistentVolumeSource> && source.has_secret_ref())
    at("secretRef.name").Present(source.secret_ref().name());
  if (source.has_initiator_name()) at("initiatorname").Satisfies(source.initiator_name(), CheckIscsiName);
}

void ValidateSource(const core::v1::FCVolumeSource& source, const FieldPath& at) {
  if (source.target_wwns().empty()) {
    if (source.wwids().empty()) at("targetWWNs").Required("must specify either targetWWNs or wwids");
    return;
  }
  if (!source.wwids().empty()) at("targetWWNs").Invalid("may not be specified together with wwids");
  if (!source.has_lun()) at("lun").Required("when targetWWNs is specified");
  at("lun").Between(source.lun(), 0, 255);
}

template <EitherSource<core::v1::GlusterfsVolumeSource, core::v1::GlusterfsPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("endpoints").Present(source.endpoints());
  at("path").Present(source.path());
  if constexpr (requires { source.endpoints_namespace(); }) {
    if (source.has_endpoints_namespace())
      at("endpointsNamespace").Satisfies(source.endpoints_namespace(), api::CheckDnsLabel);
  }
}

void ValidateSource(const core::v1::FlockerVolumeSource& source, const FieldPath& at) {
  const std::string& name = source.dataset_name();
  if (name.empty() && source.dataset_uuid().empty()) at.Required("one of datasetName and datasetUUID is required");
  if (!name.empty() && !source.dataset_uuid().empty()) at.Invalid("may not have both datasetName and datasetUUID");
  if (Contains(name, '/')) at("datasetName").Invalid(name, "must not contain '/'");
}

template <EitherSource<core::v1::RBDVolumeSource, core::v1::RBDPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  if (source.monitors().empty()) at("monitors").Required();
  at("image").Present(source.image());
}

template <EitherSource<core::v1::CephFSVolumeSource, core::v1::CephFSPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  if (source.monitors().empty()) at("monitors").Required();
}

void ValidateSecretRefOf(const auto& source, const FieldPath& at) {
  if (!source.has_secret_ref()) return;
  at("secretRef.name").Present(source.secret_ref().name());
  if constexpr (requires { source.secret_ref().namespace_(); })
    at("secretRef.namespace").Present(source.secret_ref().namespace_());
}

template <EitherSource<core::v1::CinderVolumeSource, core::v1::CinderPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("volumeID").Present(source.volume_id());
  ValidateSecretRefOf(source, at);
}

template <EitherSource<core::v1::StorageOSVolumeSource, core::v1::StorageOSPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("volumeName").PresentAnd(source.volume_name(), api::CheckDnsLabel);
  at("volumeNamespace").EmptyOr(source.volume_namespace(), api::CheckDnsLabel);
  ValidateSecretRefOf(source, at);
}

void ValidateSource(const core::v1::QuobyteVolumeSource& source, const FieldPath& at) {
  static const RE2 kRegistry(R"((\[[^\],]*\]|[^:,\[\]]*):[^:,\[\]]*(,(\[[^\],]*\]|[^:,\[\]]*):[^:,\[\]]*)*)");
  at("volume").Present(source.volume());
  if (!at("registry").Present(source.registry())) return;
  if (source.tenant().size() > 64) {
    at("tenant").Required("must be a UUID of no more than 64 characters");
  } else if (!RE2::FullMatch(source.registry(), kRegistry)) {
    at("registry").Invalid(source.registry(), "must be host:port pairs, separated by commas");
  }
}

template <EitherSource<core::v1::FlexVolumeSource, core::v1::FlexPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("driver").Present(source.driver());
  for (const auto& [key, value] : source.options()) {
    const std::string domain = '.' + Lower(Cut(key, '/').first);
    if (domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io"))
      at("options").Key(key).Invalid(key, "kubernetes.io and k8s.io namespaces are reserved");
  }
}

template <EitherSource<core::v1::AzureFileVolumeSource, core::v1::AzureFilePersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("secretName").Present(source.secret_name());
  at("shareName").Present(source.share_name());
  if constexpr (requires { source.secret_namespace(); }) {
    if (source.has_secret_namespace()) at("secretNamespace").Present(source.secret_namespace());
  }
}

void ValidateSource(const core::v1::AzureDiskVolumeSource& source, const FieldPath& at) {
  at("diskName").Present(source.disk_name());
  at("diskURI").Present(source.disk_uri());
  at("cachingMode").OneOf(source.caching_mode(), {"None", "ReadOnly", "ReadWrite"});
  at("kind").OneOf(source.kind(), {"Dedicated", "Managed", "Shared"});
  const std::string_view prefix = source.kind() == "Managed" ? "/subscriptions/" : "https://";
  if (!source.disk_uri().starts_with(prefix))
    at.Add(NotSupportedCause(at("diskURI").Text(), Quoted(source.disk_uri()), fmt::format("\"{}...\"", prefix)));
}

void ValidateSource(const core::v1::VsphereVirtualDiskVolumeSource& source, const FieldPath& at) {
  at("volumePath").Present(source.volume_path());
}

void ValidateSource(const core::v1::PhotonPersistentDiskVolumeSource& source, const FieldPath& at) {
  at("pdID").Present(source.pd_id());
}

void ValidateSource(const core::v1::PortworxVolumeSource& source, const FieldPath& at) {
  at("volumeID").Present(source.volume_id());
}

template <EitherSource<core::v1::ScaleIOVolumeSource, core::v1::ScaleIOPersistentVolumeSource> T>
void ValidateSource(const T& source, const FieldPath& at) {
  at("gateway").Present(source.gateway());
  at("system").Present(source.system());
  at("volumeName").Present(source.volume_name());
}

// Validates the first type that it is given, and forbids the others. So their order, which is Kubernetes', matters.
class VolumeTypeChoice {
 public:
  explicit VolumeTypeChoice(const FieldPath& at) : at_(at) {}

  // Kubernetes calls a few types by another name when it forbids them.
  void Add(const auto& source, std::string_view name, std::string_view forbidden_as = "") {
    if (made_)
      return at_(forbidden_as.empty() ? name : forbidden_as).Forbidden("may not specify more than 1 volume type");
    AddUnchallenged(source, name);
  }

  void AddUnchallenged(const auto& source, std::string_view name) {
    made_ = true;
    ValidateSource(source, at_(name));
  }

  bool made() const { return made_; }

 private:
  const FieldPath& at_;
  bool made_ = false;
};

}  // namespace

void ValidateClaimTemplateMetadata(const meta::v1::ObjectMeta& metadata, const FieldPath& at) {
  ValidateLabels(metadata.labels(), at("labels"));
  ValidateAnnotations(metadata.annotations(), at("annotations"));
  const std::string bytes = api::Encode(metadata);
  for (const api::Schema::Member& member : api::Schema::Metadata()->members) {
    if (member.name != "labels" && member.name != "annotations" && api::wire::Find(bytes, member.number).number != 0)
      at(member.name == "uid" ? std::string_view("uID") : member.name)
          .Forbidden("cannot be set");  // Kubernetes' spelling.
  }
}

void ValidateCsiDriverName(std::string_view name, const FieldPath& at) {
  constexpr size_t kMaxBytes = 63;
  at.Present(name);
  if (name.size() > kMaxBytes) at.TooLong(kMaxBytes);
  at.Satisfies(Lower(name), api::CheckDnsSubdomain);
}

void ValidateVolumeSource(const core::v1::VolumeSource& source, const FieldPath& at) {
  VolumeTypeChoice choice(at);
  if (source.has_empty_dir()) choice.Add(source.empty_dir(), "emptyDir");
  if (source.has_host_path()) choice.Add(source.host_path(), "hostPath");
  if (source.has_git_repo()) choice.Add(source.git_repo(), "gitRepo");
  if (source.has_gce_persistent_disk()) choice.Add(source.gce_persistent_disk(), "persistentDisk", "gcePersistentDisk");
  if (source.has_aws_elastic_block_store()) choice.Add(source.aws_elastic_block_store(), "awsElasticBlockStore");
  if (source.has_secret()) choice.Add(source.secret(), "secret");
  if (source.has_nfs()) choice.Add(source.nfs(), "nfs");
  if (source.has_iscsi()) choice.Add(source.iscsi(), "iscsi");
  if (source.has_glusterfs()) choice.Add(source.glusterfs(), "glusterfs");
  if (source.has_flocker()) choice.Add(source.flocker(), "flocker");
  if (source.has_persistent_volume_claim()) choice.Add(source.persistent_volume_claim(), "persistentVolumeClaim");
  if (source.has_rbd()) choice.Add(source.rbd(), "rbd");
  if (source.has_cinder()) choice.Add(source.cinder(), "cinder");
  if (source.has_cephfs()) choice.Add(source.cephfs(), "cephfs", "cephFS");
  if (source.has_quobyte()) choice.Add(source.quobyte(), "quobyte");
  if (source.has_downward_api()) choice.Add(source.downward_api(), "downwardAPI", "downwarAPI");
  if (source.has_fc()) choice.Add(source.fc(), "fc");
  if (source.has_flex_volume()) choice.Add(source.flex_volume(), "flexVolume");
  if (source.has_config_map()) choice.Add(source.config_map(), "configMap");
  if (source.has_azure_file()) choice.Add(source.azure_file(), "azureFile");
  if (source.has_vsphere_volume()) choice.Add(source.vsphere_volume(), "vsphereVolume");
  if (source.has_photon_persistent_disk()) choice.Add(source.photon_persistent_disk(), "photonPersistentDisk");
  if (source.has_portworx_volume()) choice.Add(source.portworx_volume(), "portworxVolume");
  if (source.has_azure_disk()) choice.Add(source.azure_disk(), "azureDisk");
  if (source.has_storageos()) choice.Add(source.storageos(), "storageos");
  if (source.has_projected()) choice.Add(source.projected(), "projected");
  if (source.has_scale_io()) choice.Add(source.scale_io(), "scaleIO");
  if (source.has_csi()) choice.Add(source.csi(), "csi");
  if (source.has_ephemeral()) choice.Add(source.ephemeral(), "ephemeral");
}

void ValidateVolumeSource(const core::v1::PersistentVolumeSource& source, const FieldPath& at) {
  VolumeTypeChoice choice(at);
  if (source.has_host_path()) choice.Add(source.host_path(), "hostPath");
  if (source.has_gce_persistent_disk()) choice.Add(source.gce_persistent_disk(), "persistentDisk", "gcePersistentDisk");
  if (source.has_aws_elastic_block_store()) choice.Add(source.aws_elastic_block_store(), "awsElasticBlockStore");
  if (source.has_glusterfs()) choice.Add(source.glusterfs(), "glusterfs");
  if (source.has_flocker()) choice.Add(source.flocker(), "flocker");
  if (source.has_nfs()) choice.Add(source.nfs(), "nfs");
  if (source.has_rbd()) choice.Add(source.rbd(), "rbd");
  if (source.has_quobyte()) choice.Add(source.quobyte(), "quobyte");
  if (source.has_cephfs()) choice.Add(source.cephfs(), "cephfs", "cephFS");
  if (source.has_iscsi()) choice.Add(source.iscsi(), "iscsi");
  if (source.has_cinder()) choice.Add(source.cinder(), "cinder");
  if (source.has_fc()) choice.Add(source.fc(), "fc");
  // Kubernetes lets this one follow another.
  if (source.has_flex_volume()) choice.AddUnchallenged(source.flex_volume(), "flexVolume");
  if (source.has_azure_file()) choice.Add(source.azure_file(), "azureFile");
  if (source.has_vsphere_volume()) choice.Add(source.vsphere_volume(), "vsphereVolume");
  if (source.has_photon_persistent_disk()) choice.Add(source.photon_persistent_disk(), "photonPersistentDisk");
  if (source.has_portworx_volume()) choice.Add(source.portworx_volume(), "portworxVolume");
  if (source.has_azure_disk()) choice.Add(source.azure_disk(), "azureDisk");
  if (source.has_scale_io()) choice.Add(source.scale_io(), "scaleIO");
  if (source.has_local()) choice.Add(source.local(), "local");
  if (source.has_storageos()) choice.Add(source.storageos(), "storageos");
  if (source.has_csi()) choice.Add(source.csi(), "csi");
  if (!choice.made()) at.Required("must specify a volume type");
}

}  // namespace skiff::apiserver
