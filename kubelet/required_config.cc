#include "kubelet/required_config.h"

#include <set>

namespace skiff::kubelet {
namespace {

using ConfigReferences = std::vector<ConfigReference>;

template <typename Source>
void RequireFiles(ConfigReferences& required, const Source& source, ConfigReference reference) {
  if (source.optional() || reference.name.empty()) return;
  if (source.items().empty()) required.push_back(reference);
  for (const core::v1::KeyToPath& item : source.items()) {
    reference.key = item.key();
    required.push_back(reference);
  }
}

void RequireForVolume(ConfigReferences& required, const core::v1::Volume& volume) {
  const auto require = [&](const auto& source, bool secret) {
    RequireFiles(required, source,
                 {.secret = secret, .name = source.local_object_reference().name(), .volume = volume.name()});
  };
  const core::v1::VolumeSource& source = volume.volume_source();
  RequireFiles(required, source.secret(),
               {.secret = true, .name = source.secret().secret_name(), .volume = volume.name()});
  require(source.config_map(), /*secret=*/false);
  for (const core::v1::VolumeProjection& projection : source.projected().sources()) {
    require(projection.secret(), /*secret=*/true);
    require(projection.config_map(), /*secret=*/false);
  }
}

void RequireForVariables(ConfigReferences& required, const core::v1::Container& container) {
  const auto require = [&](const auto& source, bool secret, std::string_view key) {
    const std::string& name = source.local_object_reference().name();
    if (source.optional() || name.empty()) return;
    required.push_back({.secret = secret, .name = name, .key = key, .container = container.name()});
  };
  for (const core::v1::EnvFromSource& source : container.env_from()) {
    require(source.config_map_ref(), /*secret=*/false, "");
    require(source.secret_ref(), /*secret=*/true, "");
  }
  for (const core::v1::EnvVar& variable : container.env()) {
    const core::v1::EnvVarSource& source = variable.value_from();
    require(source.config_map_key_ref(), /*secret=*/false, source.config_map_key_ref().key());
    require(source.secret_key_ref(), /*secret=*/true, source.secret_key_ref().key());
  }
}

}  // namespace

std::vector<ConfigReference> RequiredConfig(const core::v1::PodSpec& pod) {
  ConfigReferences required;
  std::set<std::string_view> mounted;
  for (const auto* containers : {&pod.init_containers(), &pod.containers()}) {
    for (const core::v1::Container& container : *containers) {
      RequireForVariables(required, container);
      for (const core::v1::VolumeMount& mount : container.volume_mounts()) mounted.insert(mount.name());
    }
  }
  for (const core::v1::Volume& volume : pod.volumes()) {
    if (mounted.contains(volume.name())) RequireForVolume(required, volume);
  }
  return required;
}

}  // namespace skiff::kubelet
