#pragma once

#include "apiserver/validation/pod_spec.h"

namespace skiff::apiserver {

// With a volume for each of the `claimed` names that a container uses.
inline core::v1::PodSpec WithClaimedVolumes(core::v1::PodSpec spec, const SeenNames& claimed) {
  SeenNames present;
  for (const core::v1::Volume& volume : spec.volumes()) present.Insert(volume.name());
  const auto provide = [&](const std::string& name) {
    if (!claimed.Has(name) || !present.Insert(name)) return;
    core::v1::Volume& volume = *spec.add_volumes();
    volume.set_name(name);
    volume.mutable_volume_source()->mutable_persistent_volume_claim()->set_claim_name(name);
  };
  for (const auto* containers : {&spec.containers(), &spec.init_containers()}) {
    for (const core::v1::Container& container : *containers) {
      for (const auto& mount : container.volume_mounts()) provide(mount.name());
      for (const auto& device : container.volume_devices()) provide(device.name());
    }
  }
  return spec;
}

inline core::v1::PodTemplateSpec WithClaimedVolumes(core::v1::PodTemplateSpec pod, const SeenNames& claimed) {
  *pod.mutable_spec() = WithClaimedVolumes(pod.spec(), claimed);
  return pod;
}

[[deprecated("add the claimed volumes to the spec")]] inline void ValidatePodSpec(const core::v1::PodSpec& spec,
                                                                                  const FieldPath& at,
                                                                                  const SeenNames& claimed_volumes) {
  ValidatePodSpec(WithClaimedVolumes(spec, claimed_volumes), at);
}

[[deprecated("add the claimed volumes to the template")]] inline void ValidatePodTemplate(
    const core::v1::PodTemplateSpec& pod, const FieldPath& at, const SeenNames& claimed_volumes) {
  ValidatePodTemplate(WithClaimedVolumes(pod, claimed_volumes), at);
}

[[deprecated("use the names that ValidateVolumes returns")]] inline void ValidateVolumes(const core::v1::PodSpec& spec,
                                                                                         const FieldPath& at,
                                                                                         SeenNames& names) {
  ValidateVolumes(spec, at);
  for (const core::v1::Volume& volume : spec.volumes()) names.Insert(volume.name());
}

// Of a pod's or a container's security context.
template <typename Context>
[[deprecated("ValidatePodSpec checks every security context")]] void ValidateSecurityIdentity(const Context& context,
                                                                                              const FieldPath& at) {
  at("runAsUser").Between(context.run_as_user(), 0, INT32_MAX);
  at("runAsGroup").Between(context.run_as_group(), 0, INT32_MAX);
  const auto check_profile = [](const auto& profile, const FieldPath& here) {
    if (!here("type").Present(profile.type())) return;
    here("type").OneOf(profile.type(), {"Localhost", "RuntimeDefault", "Unconfined"});
    if (profile.type() == "Localhost") {
      if (!profile.has_localhost_profile()) here("localhostProfile").Required("must be set when the type is Localhost");
    } else if (profile.has_localhost_profile()) {
      here("localhostProfile").Invalid(profile.localhost_profile(), "can only be set when the type is Localhost");
    }
  };
  if (context.has_seccomp_profile()) check_profile(context.seccomp_profile(), at("seccompProfile"));
  if (context.has_app_armor_profile()) check_profile(context.app_armor_profile(), at("appArmorProfile"));
}

}  // namespace skiff::apiserver
