#include "apiserver/kinds/pod_defaults.h"

#include "api/quantity.h"
#include "apiserver/kinds/typed_strategy.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// Whether it is a repository's name, which may start with a registry's.
bool IsImageName(std::string_view name) {
  const auto alphanumeric = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  const auto word = [&](std::string_view text, std::string_view marks) {
    return !text.empty() && alphanumeric(text.front()) && alphanumeric(text.back()) &&
           std::ranges::all_of(text, [&](char c) { return alphanumeric(c) || Contains(marks, c); });
  };
  // Between the words of a path stands one mark, two underscores, or any number of dashes.
  const auto separated = [](std::string_view path) {
    for (size_t i = 1; i < path.size(); ++i) {
      if (Contains(std::string_view("._-/"), path[i - 1]) && Contains(std::string_view("._-/"), path[i]) &&
          path.substr(i - 1, 2) != "--" && path.substr(i - 1, 2) != "__") {
        return false;
      }
    }
    return path.find("___") == std::string_view::npos;
  };
  // A lone word is short for library/WORD, and one of 64 hexadecimal digits is an ID.
  if (!Contains(name, '/')) {
    const bool id = name.size() == 64 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    return !id && name.size() <= 247 && word(name, "._-") && separated(name);
  }
  const auto [registry, path] = Cut(name, '/');
  return word(Lower(registry), "._-:") && path.size() <= 255 && word(path, "._-/") && separated(path);
}

// An image that may have moved is pulled every time: one tagged "latest", or with neither tag nor digest.
std::string_view PullPolicyFor(std::string_view image) {
  const auto [reference, digest] = Cut(image, '@');
  const size_t colon = reference.find(':', reference.rfind('/') + 1);
  const bool moves = colon == std::string_view::npos ? digest.empty() : reference.substr(colon) == ":latest";
  return moves && IsImageName(reference.substr(0, colon)) ? "Always" : "IfNotPresent";
}

void DefaultHttpGet(auto& handler) {
  if (!handler.has_http_get()) return;
  FillIn(handler.mutable_http_get()->mutable_path(), "/");
  FillIn(handler.mutable_http_get()->mutable_scheme(), "HTTP");
}

void DefaultProbe(core::v1::Probe& probe) {
  if (probe.timeout_seconds() == 0) probe.set_timeout_seconds(1);
  if (probe.period_seconds() == 0) probe.set_period_seconds(10);
  if (probe.success_threshold() == 0) probe.set_success_threshold(1);
  if (probe.failure_threshold() == 0) probe.set_failure_threshold(3);
  if (!probe.has_handler()) return;
  core::v1::ProbeHandler& handler = *probe.mutable_handler();
  DefaultHttpGet(handler);
  if (handler.has_grpc() && !handler.grpc().has_service()) handler.mutable_grpc()->set_service("");
}

// Of a variable's source, or of a file of the downward API.
void DefaultDownwardSource(auto& source) {
  if (source.has_field_ref()) FillIn(source.mutable_field_ref()->mutable_api_version(), "v1");
  if (source.has_resource_field_ref())
    FillIn(source.mutable_resource_field_ref()->mutable_divisor()->mutable_text(), "0");
}

void DefaultContainer(auto& container) {
  if (container.image_pull_policy().empty()) *container.mutable_image_pull_policy() = PullPolicyFor(container.image());
  FillIn(container.mutable_termination_message_path(), "/dev/termination-log");
  FillIn(container.mutable_termination_message_policy(), "File");
  for (auto& port : *container.mutable_ports()) FillIn(port.mutable_protocol(), "TCP");
  for (auto& variable : *container.mutable_env()) {
    if (!variable.has_value_from()) continue;
    core::v1::EnvVarSource& source = *variable.mutable_value_from();
    DefaultDownwardSource(source);
    if (source.has_file_key_ref()) source.mutable_file_key_ref()->set_optional(source.file_key_ref().optional());
  }
  if (container.has_resources()) {
    DefaultResourceList(*container.mutable_resources()->mutable_limits());
    DefaultResourceList(*container.mutable_resources()->mutable_requests());
  }
  if (container.has_liveness_probe()) DefaultProbe(*container.mutable_liveness_probe());
  if (container.has_readiness_probe()) DefaultProbe(*container.mutable_readiness_probe());
  if (container.has_startup_probe()) DefaultProbe(*container.mutable_startup_probe());
  if (container.lifecycle().has_post_start()) DefaultHttpGet(*container.mutable_lifecycle()->mutable_post_start());
  if (container.lifecycle().has_pre_stop()) DefaultHttpGet(*container.mutable_lifecycle()->mutable_pre_stop());
}

auto& WithDefaultMode(auto& source) {
  if (!source.has_default_mode()) source.set_default_mode(0644);
  return source;
}

void DefaultProjection(core::v1::VolumeProjection& projection) {
  if (projection.has_downward_api()) {
    for (auto& file : *projection.mutable_downward_api()->mutable_items()) DefaultDownwardSource(file);
  }
  if (projection.has_service_account_token() && !projection.service_account_token().has_expiration_seconds()) {
    projection.mutable_service_account_token()->set_expiration_seconds(3600);
  }
}

// Of a pod's volume, or of a PersistentVolume.
void DefaultDiskSources(auto& source) {
  if (source.has_host_path()) source.mutable_host_path()->mutable_type();
  if (source.has_iscsi()) FillIn(source.mutable_iscsi()->mutable_iscsi_interface(), "default");
  if (source.has_rbd()) {
    FillIn(source.mutable_rbd()->mutable_pool(), "rbd");
    FillIn(source.mutable_rbd()->mutable_user(), "admin");
    FillIn(source.mutable_rbd()->mutable_keyring(), "/etc/ceph/keyring");
  }
  if (source.has_scale_io()) {
    FillIn(source.mutable_scale_io()->mutable_storage_mode(), "ThinProvisioned");
    FillIn(source.mutable_scale_io()->mutable_fs_type(), "xfs");
  }
  if (source.has_azure_disk()) {
    core::v1::AzureDiskVolumeSource& disk = *source.mutable_azure_disk();
    if (!disk.has_caching_mode()) disk.set_caching_mode("ReadWrite");
    if (!disk.has_kind()) disk.set_kind("Shared");
    if (!disk.has_fs_type()) disk.set_fs_type("ext4");
    disk.set_read_only(disk.read_only());
  }
}

void DefaultVolumeSource(core::v1::VolumeSource& source) {
  if (source.ByteSizeLong() == 0) source.mutable_empty_dir();
  if (source.has_secret()) WithDefaultMode(*source.mutable_secret());
  if (source.has_config_map()) WithDefaultMode(*source.mutable_config_map());
  if (source.has_downward_api()) {
    for (auto& file : *WithDefaultMode(*source.mutable_downward_api()).mutable_items()) DefaultDownwardSource(file);
  }
  if (source.has_projected()) {
    for (auto& each : *WithDefaultMode(*source.mutable_projected()).mutable_sources()) DefaultProjection(each);
  }
  if (source.has_image())
    FillIn(source.mutable_image()->mutable_pull_policy(), PullPolicyFor(source.image().reference()));
  if (source.ephemeral().has_volume_claim_template()) {
    DefaultClaimSpec(*source.mutable_ephemeral()->mutable_volume_claim_template()->mutable_spec());
  }
  DefaultDiskSources(source);
}

}  // namespace

void DefaultResourceList(ResourceList& resources) {
  for (auto& [name, amount] : resources)
    amount.set_text(amount.text().empty() ? "0" : api::RoundedToMilli(amount.text()));
}

void DefaultClaimSpec(core::v1::PersistentVolumeClaimSpec& spec) {
  if (!spec.has_volume_mode()) spec.set_volume_mode("Filesystem");
  if (!spec.has_resources()) return;
  DefaultResourceList(*spec.mutable_resources()->mutable_limits());
  DefaultResourceList(*spec.mutable_resources()->mutable_requests());
}

void DefaultPodSpec(core::v1::PodSpec& spec) {
  FillIn(spec.mutable_dns_policy(), "ClusterFirst");
  FillIn(spec.mutable_restart_policy(), "Always");
  FillIn(spec.mutable_scheduler_name(), "default-scheduler");
  if (!spec.has_termination_grace_period_seconds()) spec.set_termination_grace_period_seconds(30);
  spec.mutable_security_context();
  // serviceAccount is an older name for the same field.
  if (!spec.service_account_name().empty()) {
    spec.set_service_account(spec.service_account_name());
  } else if (!spec.service_account().empty()) {
    spec.set_service_account_name(spec.service_account());
  }
  for (auto& container : *spec.mutable_containers()) DefaultContainer(container);
  for (auto& container : *spec.mutable_init_containers()) DefaultContainer(container);
  for (auto& debugger : *spec.mutable_ephemeral_containers())
    DefaultContainer(*debugger.mutable_ephemeral_container_common());
  for (auto& volume : *spec.mutable_volumes()) DefaultVolumeSource(*volume.mutable_volume_source());
  DefaultResourceList(*spec.mutable_overhead());
  if (!spec.has_resources()) return;
  DefaultResourceList(*spec.mutable_resources()->mutable_limits());
  DefaultResourceList(*spec.mutable_resources()->mutable_requests());
}

void DefaultPersistentVolumeSource(core::v1::PersistentVolumeSource& source) { DefaultDiskSources(source); }

}  // namespace skiff::apiserver
