#pragma once

#include <string>
#include <string_view>

#include "api/ephemeral_container.h"
#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

// The spec of a pod, and of the template of every workload.
namespace skiff::apiserver {

using ResourceList = google::protobuf::Map<std::string, meta::v1::Quantity>;

void ValidatePodSpec(const core::v1::PodSpec& spec, const FieldPath& at);
void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& at);
// Those that mean something on a pod. `at` is the path of the annotations.
void ValidatePodAnnotations(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at);

// Valid, but likely to hurt. `path` is that of the spec.
void WarnAboutPodSpec(const core::v1::PodSpec& spec, std::string_view path, Call& call);
// For a new pod, or a new object that names its pods after itself.
void WarnAboutHostname(const meta::v1::ObjectMeta& metadata, Call& call);

// The parts of ValidatePodSpec, and what other kinds borrow from them.
// Returns the names of the valid ones, which alone may be mounted.
SeenNames ValidateVolumes(const core::v1::PodSpec& spec, const FieldPath& at);
// A pod's ephemeral volumes get claims that are named after the pod and the volume.
void ValidateEphemeralClaimNames(const core::v1::Pod& pod, const FieldPath& spec);
void ValidateContainers(const core::v1::PodSpec& spec, const FieldPath& at, const SeenNames& volumes);
void ValidatePlacement(const core::v1::PodSpec& spec, const FieldPath& at);
// An account's token needs an account.
void ValidateProjectedTokens(const core::v1::PodSpec& spec, const FieldPath& at);
// For a resource that comes in whole units.
void ValidateWholeAmount(std::string_view amount, const FieldPath& at);
void ValidateToleration(const core::v1::Toleration& toleration, const FieldPath& at);
void ValidateClaimSpec(const core::v1::PersistentVolumeClaimSpec& spec, const FieldPath& at);
void ValidateAccessModes(const google::protobuf::RepeatedPtrField<std::string>& modes, const FieldPath& at);
void ValidateNodeSelector(const core::v1::NodeSelector& selector, const FieldPath& at);
void ValidateResourceList(const ResourceList& resources, const FieldPath& at);
void ValidateContainerResourceName(std::string_view name, const FieldPath& at);
void ValidatePodResources(const core::v1::PodSpec& spec, const FieldPath& at);
void ValidateOverhead(const ResourceList& overhead, const FieldPath& at);
// Whether a pod as a whole may request it.
bool IsPodLevelResource(std::string_view name);
// Whether a container may request less of it than its limit.
bool MayOvercommit(std::string_view resource);
void ValidatePortOrName(const meta::v1::IntOrString& port, const FieldPath& at);
void ValidateProtocol(std::string_view protocol, const FieldPath& at);
// One of the pod's own fields, as a variable or a file may show it.
void ValidateFieldRef(const core::v1::ObjectFieldSelector& selector, std::initializer_list<std::string_view> supported,
                      const FieldPath& at);
void ValidateResourceFieldRef(const core::v1::ResourceFieldSelector& selector, const FieldPath& at);
std::string_view CheckNoBacksteps(std::string_view path);
// Relative, and never above where it starts.
std::string_view CheckDescendingPath(std::string_view path);

// Calls visit(container, its path) for the containers, the init containers and the ephemeral ones, which are copies.
template <typename Visit>
void ForEachContainer(const core::v1::PodSpec& spec, const FieldPath& at, Visit visit) {
  ForEachAt(spec.containers(), at, "containers", visit);
  ForEachAt(spec.init_containers(), at, "initContainers", visit);
  ForEachAt(spec.ephemeral_containers(), at, "ephemeralContainers",
            [&](const auto& ephemeral, const FieldPath& here) { visit(api::AsContainer(ephemeral), here); });
}

}  // namespace skiff::apiserver
