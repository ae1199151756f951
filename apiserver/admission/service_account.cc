#include <algorithm>

#include "api/token_volume.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/kinds/pod_subresources.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {
namespace {

// The API's copy of a pod that a kubelet runs from a file, and that can therefore refer to nothing in the API.
bool IsMirrorPod(const core::v1::Pod& pod) {
  return pod.metadata().annotations().contains("kubernetes.io/config.mirror");
}

Result<core::v1::ServiceAccount> AccountOfPod(const Change& change, const core::v1::PodSpec& spec) {
  const std::string& name = spec.service_account_name();
  std::optional<core::v1::ServiceAccount> found = SKIFF_TRY(FindReferenced<core::v1::ServiceAccount>(change, name));
  if (found) return *std::move(found);
  // It is on its way: whoever watches namespaces may be quicker with a pod.
  if (name == "default") return core::v1::ServiceAccount();
  return Forbid(change, fmt::format("error looking up service account {}/{}: serviceaccount {:?} not found",
                                    change.call.request.namespace_name, Printable(name), name));
}

void ProjectToken(core::v1::ProjectedVolumeSource& projected) {
  projected.set_default_mode(0644);
  core::v1::ServiceAccountTokenProjection& token = *projected.add_sources()->mutable_service_account_token();
  token.set_path("token");
  token.set_expiration_seconds(3607);  // Kubernetes knows the tokens that it injected by this odd lifetime.
  core::v1::ConfigMapProjection& authority = *projected.add_sources()->mutable_config_map();
  authority.mutable_local_object_reference()->set_name("kube-root-ca.crt");
  core::v1::KeyToPath& certificate = *authority.add_items();
  certificate.set_key("ca.crt");
  certificate.set_path("ca.crt");
  core::v1::DownwardAPIVolumeFile& home = *projected.add_sources()->mutable_downward_api()->add_items();
  home.set_path("namespace");
  home.mutable_field_ref()->set_api_version("v1");
  home.mutable_field_ref()->set_field_path("metadata.namespace");
}

const std::string& EnsureTokenVolume(core::v1::PodSpec& spec, Random& random) {
  const auto found = std::ranges::find_if(spec.volumes(), api::IsTokenVolume);
  if (found != spec.volumes().end()) return found->name();
  core::v1::Volume& volume = *spec.add_volumes();
  volume.set_name(std::string(api::kTokenVolumePrefix) + random.Suffix(5));
  ProjectToken(*volume.mutable_volume_source()->mutable_projected());
  return volume.name();
}

// In each container that has nothing of its own there.
void MountToken(core::v1::PodSpec& spec, Random& random) {
  constexpr char kFolder[] = "/var/run/secrets/kubernetes.io/serviceaccount";
  for (auto* containers : {spec.mutable_init_containers(), spec.mutable_containers()}) {
    for (core::v1::Container& container : *containers) {
      if (std::ranges::any_of(container.volume_mounts(), [&](const auto& m) { return m.mount_path() == kFolder; }))
        continue;
      core::v1::VolumeMount& mount = *container.add_volume_mounts();
      mount.set_name(EnsureTokenVolume(spec, random));
      mount.set_mount_path(kFolder);
      mount.set_read_only(true);
    }
  }
}

// Those of secret volumes and of variables.
std::vector<std::string_view> MountedSecrets(const core::v1::PodSpec& spec) {
  std::vector<std::string_view> names;
  for (const core::v1::Volume& volume : spec.volumes()) names.push_back(volume.volume_source().secret().secret_name());
  const auto add_variables = [&](const auto& container) {
    for (const core::v1::EnvVar& variable : container.env())
      names.push_back(variable.value_from().secret_key_ref().local_object_reference().name());
    for (const core::v1::EnvFromSource& source : container.env_from())
      names.push_back(source.secret_ref().local_object_reference().name());
  };
  std::ranges::for_each(spec.init_containers(), add_variables);
  std::ranges::for_each(spec.containers(), add_variables);
  for (const auto& ephemeral : spec.ephemeral_containers()) add_variables(ephemeral.ephemeral_container_common());
  std::erase(names, "");
  return names;
}

bool NeedsCredentials(const core::v1::Volume& volume) {
  const core::v1::VolumeSource& source = volume.volume_source();
  return source.has_azure_file() || source.cephfs().has_secret_ref() || source.cinder().has_secret_ref() ||
         source.csi().has_node_publish_secret_ref() || source.flex_volume().has_secret_ref() ||
         source.iscsi().has_secret_ref() || source.rbd().has_secret_ref() || source.scale_io().has_secret_ref() ||
         source.storageos().has_secret_ref() || std::ranges::any_of(source.projected().sources(), [](const auto& part) {
           return part.has_secret() || part.has_service_account_token();
         });
}

Result<> CheckMirrorPod(const Change& change, const core::v1::PodSpec& spec) {
  if (!spec.service_account_name().empty()) return Forbid(change, "a mirror pod may not reference service accounts");
  if (!spec.image_pull_secrets().empty() || !MountedSecrets(spec).empty() ||
      std::ranges::any_of(spec.volumes(), NeedsCredentials)) {
    return Forbid(change, "a mirror pod may not reference secrets or tokens");
  }
  return {};
}

Result<> CheckMountableSecrets(const Change& change, const core::v1::PodSpec& spec,
                               const core::v1::ServiceAccount& account) {
  constexpr std::string_view kTrue[] = {"1", "t", "T", "true", "True", "TRUE"};
  if (!Contains(kTrue, api::ValueOf(account.metadata().annotations(), "kubernetes.io/enforce-mountable-secrets")))
    return {};
  const auto check = [&](std::string_view secret, const auto& listed, std::string_view field) -> Result<> {
    if (std::ranges::any_of(listed, [&](const auto& each) { return each.name() == secret; })) return {};
    return Forbid(change, fmt::format("secret {:?} is not allowed, because service account {} does not have it in {}",
                                      secret, account.metadata().name(), field));
  };
  for (const std::string_view secret : MountedSecrets(spec)) SKIFF_TRY(check(secret, account.secrets(), "secrets"));
  for (const core::v1::LocalObjectReference& secret : spec.image_pull_secrets())
    SKIFF_TRY(check(secret.name(), account.image_pull_secrets(), "imagePullSecrets"));
  return {};
}

class ServiceAccountPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    auto* pod = CreatedAs<core::v1::Pod>(change);
    if (pod == nullptr || IsMirrorPod(*pod)) return {};
    core::v1::PodSpec& spec = *pod->mutable_spec();
    if (spec.service_account_name().empty()) {
      spec.set_service_account_name("default");
      spec.set_service_account("default");
    }
    const core::v1::ServiceAccount account = SKIFF_TRY(AccountOfPod(change, spec));
    const bool by_default = !account.has_automount_service_account_token() || account.automount_service_account_token();
    if (spec.has_automount_service_account_token() ? spec.automount_service_account_token() : by_default)
      MountToken(spec, change.registry.random());
    if (spec.image_pull_secrets().empty()) *spec.mutable_image_pull_secrets() = account.image_pull_secrets();
    return {};
  }

  Result<> Validate(const Change& change) override {
    const auto* pod = WrittenAs<core::v1::Pod>(change);
    if (pod == nullptr) return {};
    const core::v1::PodSpec& spec = pod->spec();
    if (IsWriteTo(change, kEphemeralContainersSubresource) && !spec.service_account_name().empty()) {
      core::v1::PodSpec added;
      *added.mutable_ephemeral_containers() = spec.ephemeral_containers();
      const core::v1::ServiceAccount account = SKIFF_TRY(AccountOfPod(change, spec));
      return CheckMountableSecrets(change, added, account);
    }
    if (change.old != nullptr) return {};
    if (IsMirrorPod(*pod)) return CheckMirrorPod(change, spec);
    const core::v1::ServiceAccount account = SKIFF_TRY(AccountOfPod(change, spec));
    return CheckMountableSecrets(change, spec, account);
  }
};

}  // namespace

AdmissionPluginPtr ServiceAccountAdmission() { return std::make_shared<ServiceAccountPlugin>(); }

}  // namespace skiff::apiserver
