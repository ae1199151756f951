#include "apiserver/kinds/pod_subresources.h"

#include <algorithm>
#include <map>
#include <utility>

#include "api/status.h"

namespace skiff::apiserver {
namespace {

using ContainerList = google::protobuf::RepeatedPtrField<core::v1::Container>;

bool IsStaticPod(const core::v1::Pod& pod) {
  return pod.metadata().annotations().contains("kubernetes.io/config.mirror");
}

Error RefuseWholePod(const core::v1::Pod& pod, std::string_view why) {
  return api::Invalid("", api::TypeOf<core::v1::Pod>().kind, pod.metadata().name(), {ForbiddenCause("[]", why)});
}

// Returns the spec that was asked for.
core::v1::PodSpec RestorePod(core::v1::Pod& pod, const core::v1::Pod& old) {
  meta::v1::ObjectMeta& metadata = *pod.mutable_metadata();
  *metadata.mutable_labels() = old.metadata().labels();
  *metadata.mutable_annotations() = old.metadata().annotations();
  *metadata.mutable_finalizers() = old.metadata().finalizers();
  *metadata.mutable_owner_references() = old.metadata().owner_references();
  return std::exchange(*pod.mutable_spec(), old.spec());
}

// A list with other containers than before is taken whole, for validation to refuse.
void TakeSizes(const ContainerList& asked, ContainerList& containers) {
  if (!std::ranges::equal(asked, containers, {}, &core::v1::Container::name, &core::v1::Container::name)) {
    containers = asked;
    return;
  }
  for (int i = 0; i < asked.size(); ++i) {
    *containers[i].mutable_resources() = asked[i].resources();
    *containers[i].mutable_resize_policy() = asked[i].resize_policy();
  }
}

// A node shows that it can resize by reporting what a running container has. A simulated one always can.
bool NodeSupportsResize(const core::v1::Pod& pod) {
  for (const core::v1::ContainerStatus& status : pod.status().container_statuses()) {
    if (status.state().has_running()) return status.has_resources() || status.container_id().starts_with("sim://");
  }
  return true;
}

void ValidateSameContainers(const ContainerList& containers, const ContainerList& old, const FieldPath& parent,
                            std::string_view list) {
  if (containers.size() != old.size())
    return parent(list).Forbidden(fmt::format("{} may not be added or removed on resize", list));
  for (int i = 0; i < containers.size(); ++i) {
    if (containers[i].name() != old[i].name())
      parent(list, i)("name").Forbidden(fmt::format("{} may not be renamed or reordered on resize", list));
  }
}

void ValidateNoAmountRemoved(const core::v1::ResourceRequirements& resources, const core::v1::ResourceRequirements& old,
                             const FieldPath& at) {
  const auto check = [&](const auto& amounts, const auto& before, std::string_view side) {
    if (std::any_of(before.begin(), before.end(), [&](const auto& entry) { return !amounts.contains(entry.first); }))
      at(side).Forbidden(fmt::format("resource {} cannot be removed", side));
  };
  check(resources.requests(), old.requests(), "requests");
  check(resources.limits(), old.limits(), "limits");
}

core::v1::Container WithoutCpuAndMemory(core::v1::Container container) {
  for (const char* name : {"cpu", "memory"}) {
    container.mutable_resources()->mutable_requests()->erase(name);
    container.mutable_resources()->mutable_limits()->erase(name);
  }
  return container;
}

}  // namespace

Result<> PrepareEphemeralContainersUpdate(core::v1::Pod& pod, const core::v1::Pod& old) {
  if (IsStaticPod(old)) return RefuseWholePod(old, "static pods do not support ephemeral containers");
  const core::v1::PodSpec asked = RestorePod(pod, old);
  *pod.mutable_spec()->mutable_ephemeral_containers() = asked.ephemeral_containers();
  return {};
}

Result<> PrepareResize(core::v1::Pod& pod, const core::v1::Pod& old) {
  if (IsStaticPod(old)) return RefuseWholePod(old, "static pods cannot be resized");
  if (old.spec().os().name() == "windows") return RefuseWholePod(old, "windows pods cannot be resized");
  if (old.spec().has_resources()) return RefuseWholePod(old, "pods with pod-level resources cannot be resized");
  const core::v1::PodSpec asked = RestorePod(pod, old);
  TakeSizes(asked.containers(), *pod.mutable_spec()->mutable_containers());
  TakeSizes(asked.init_containers(), *pod.mutable_spec()->mutable_init_containers());
  return {};
}

void ValidateEphemeralContainersUpdate(const core::v1::PodSpec& spec, const core::v1::PodSpec& old,
                                       const FieldPath& at) {
  std::map<std::string_view, const core::v1::EphemeralContainer*> by_name;
  for (const auto& container : spec.ephemeral_containers())
    by_name[container.ephemeral_container_common().name()] = &container;
  for (const auto& before : old.ephemeral_containers()) {
    const std::string& name = before.ephemeral_container_common().name();
    const auto found = by_name.find(name);
    if (found != by_name.end() && SameMessage(*found->second, before)) continue;
    at("ephemeralContainers")
        .Forbidden(fmt::format("existing ephemeral containers {} may not be {}", Quoted(name),
                               found == by_name.end() ? "removed" : "changed"));
  }
}

void ValidateResize(const core::v1::PodSpec& spec, const core::v1::Pod& old, const FieldPath& at) {
  if (!NodeSupportsResize(old)) at.Forbidden("Pod running on node without support for resize");
  const size_t mistakes = at.mistakes();
  ValidateSameContainers(spec.containers(), old.spec().containers(), at, "containers");
  ValidateSameContainers(spec.init_containers(), old.spec().init_containers(), at, "initContainers");
  if (at.mistakes() > mistakes) return;

  const auto check = [&](const core::v1::Container& container, const core::v1::Container& before,
                         const FieldPath& here) {
    ValidateNoAmountRemoved(container.resources(), before.resources(), here("resources"));
    if (!SameMessage(WithoutCpuAndMemory(container), WithoutCpuAndMemory(before)))
      at.Forbidden("only cpu and memory resources are mutable");
  };
  for (int i = 0; i < spec.containers_size(); ++i)
    check(spec.containers(i), old.spec().containers(i), at("containers", i));
  for (int i = 0; i < spec.init_containers_size(); ++i) {
    const core::v1::Container& before = old.spec().init_containers(i);
    if (before.restart_policy() == "Always") {
      check(spec.init_containers(i), before, at("initContainers", i));
    } else if (!SameMessage(spec.init_containers(i), before)) {
      at.Forbidden("resources for non-sidecar init containers are immutable");
    }
  }
}

}  // namespace skiff::apiserver
