#pragma once

#include <string>
#include <string_view>

#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

// The spec of a pod, and of the template of every workload.
namespace skiff::apiserver {

using ResourceList = google::protobuf::Map<std::string, meta::v1::Quantity>;

void ValidatePodSpec(const core::v1::PodSpec& spec, const FieldPath& at, const SeenNames& claimed_volumes = {});
// `claimed_volumes` are those that a controller will add to each pod.
void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& at,
                         const SeenNames& claimed_volumes = {});

// Valid, but likely to hurt. `path` is that of the spec.
void WarnAboutPodSpec(const core::v1::PodSpec& spec, std::string_view path, Call& call);

// The parts of ValidatePodSpec, and what other kinds borrow from them.
void ValidateVolumes(const core::v1::PodSpec& spec, const FieldPath& at, SeenNames& names);
void ValidateContainers(const core::v1::PodSpec& spec, const FieldPath& at, const SeenNames& volumes);
void ValidatePlacement(const core::v1::PodSpec& spec, const FieldPath& at);
void ValidateClaimSpec(const core::v1::PersistentVolumeClaimSpec& spec, const FieldPath& at);
void ValidateAccessModes(const google::protobuf::RepeatedPtrField<std::string>& modes, const FieldPath& at);
void ValidateNodeSelector(const core::v1::NodeSelector& selector, const FieldPath& at);
void ValidateResourceList(const ResourceList& resources, const FieldPath& at);
void ValidateContainerResourceName(std::string_view name, const FieldPath& at);
void ValidateContainerAmounts(const ResourceList& amounts, const FieldPath& at);
// Whether a container may request less of it than its limit.
bool MayOvercommit(std::string_view resource);
void ValidatePortOrName(const meta::v1::IntOrString& port, const FieldPath& at);
void ValidateProtocol(std::string_view protocol, const FieldPath& at);
// One of the pod's own fields, as a variable or a file may show it.
void ValidateFieldRef(const core::v1::ObjectFieldSelector& selector, std::initializer_list<std::string_view> supported,
                      const FieldPath& at);
void ValidateResourceFieldRef(const core::v1::ResourceFieldSelector& selector, const FieldPath& at);
// Relative, and never above where it starts.
std::string_view CheckDescendingPath(std::string_view path);

// What a pod's and a container's security context share.
template <typename Context>
void ValidateSecurityIdentity(const Context& context, const FieldPath& at) {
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
