#include "containers/pod/claims.h"

#include <algorithm>
#include <system_error>

#include "client/typed.h"
#include "containers/engine/folders.h"
#include "containers/pod/persistent_volumes.h"

namespace skiff::containers {
namespace {

Result<core::v1::PersistentVolume> VolumeBoundFor(client::Client& client, const core::v1::Pod& pod,
                                                  const core::v1::Volume& volume) {
  const bool ephemeral = volume.volume_source().has_ephemeral();
  const std::string name = ephemeral ? fmt::format("{}-{}", pod.metadata().name(), volume.name())
                                     : volume.volume_source().persistent_volume_claim().claim_name();
  const core::v1::PersistentVolumeClaim claim =
      SKIFF_TRY(client::Typed<core::v1::PersistentVolumeClaim>(client, pod.metadata().namespace_()).Get(name));
  const auto is_pod = [&](const meta::v1::OwnerReference& owner) { return owner.uid() == pod.metadata().uid(); };
  if (ephemeral && std::ranges::none_of(claim.metadata().owner_references(), is_pod))
    return Fail(Reason::kConflict, "the claim {} was not created for this pod", name);
  if (claim.status().phase() != "Bound") return Fail(Reason::kNotFound, "the claim {} is not bound", name);
  core::v1::PersistentVolume bound =
      SKIFF_TRY(client::Typed<core::v1::PersistentVolume>(client, "").Get(claim.spec().volume_name()));
  if (bound.spec().claim_ref().uid() != claim.metadata().uid())
    return Fail(Reason::kConflict, "the volume {} is not bound to the claim {}", bound.metadata().name(), name);
  return bound;
}

Result<> ApplyFsGroup(const Runtime& runtime, const core::v1::PodSecurityContext& security,
                      const std::filesystem::path& folder) {
  if (!security.has_fs_group()) return {};
  if (security.fs_group_change_policy() == "OnRootMismatch" && IsSharedWith(folder, security.fs_group())) return {};
  return ShareFolder(runtime, folder, security.fs_group());
}

Result<> LinkClaim(const PodState& state, const core::v1::Pod& pod, const core::v1::Volume& volume) {
  const Runtime& runtime = state.node.runtime;
  const core::v1::PersistentVolume bound = SKIFF_TRY(VolumeBoundFor(state.node.client, pod, volume));
  const core::v1::PersistentVolumeSource& source = bound.spec().persistent_volume_source();
  const std::filesystem::path data = DataPathOf(runtime, bound);
  if (data.empty()) {
    state.node.Record(pod, controllers::WarningEvent(
                               "UnsupportedField",
                               fmt::format("the volume {} is not supported, being neither hostPath nor local: an empty "
                                           "folder that lasts as long as the pod stands in",
                                           bound.metadata().name())));
    return {};
  }
  std::error_code failure;
  const bool exists = std::filesystem::exists(data, failure);
  if (IsInDataFolder(bound)) {
    SKIFF_TRY(MakeFolder(runtime.volumes_folder(), 0700));
    if (!exists) SKIFF_TRY(MakeFolder(data, 0777));
  } else if (source.has_host_path()) {
    SKIFF_TRY(PrepareHostPath(source.host_path()));
  } else if (!exists) {
    return Fail(Reason::kNotFound, "path \"{}\" does not exist", data.string());
  }
  // As on Kubernetes, a host path keeps its owners.
  if ((IsInDataFolder(bound) || source.has_local()) && !volume.volume_source().persistent_volume_claim().read_only())
    SKIFF_TRY(ApplyFsGroup(runtime, pod.spec().security_context(), data));

  const std::filesystem::path link = VolumePath(volume, state.folder);
  SKIFF_TRY(MakeFolder(link.parent_path(), 0755));
  // The data folder may have been moved.
  if (std::filesystem::is_symlink(link, failure)) std::filesystem::remove(link, failure);
  std::filesystem::create_symlink(data, link, failure);
  if (failure && failure != std::errc::file_exists)
    return Fail(Reason::kInternalError, "cannot make {}: {}", link.string(), failure.message());
  return {};
}

}  // namespace

Result<> LinkClaims(const PodState& state) {
  const std::shared_ptr<const core::v1::Pod> pod = state.pod;
  for (const core::v1::Volume& volume : pod->spec().volumes()) {
    if (!volume.volume_source().has_persistent_volume_claim() && !volume.volume_source().has_ephemeral()) continue;
    if (const Result<> linked = LinkClaim(state, *pod, volume); !linked.ok())
      return SetUpFailure(volume, linked.error());
  }
  return {};
}

Result<> ShareNewSubPaths(const PodState& state, const core::v1::Container& container,
                          const std::vector<BindMount>& mounts) {
  if (!state.pod->spec().security_context().has_fs_group()) return {};
  const int64_t group = state.pod->spec().security_context().fs_group();
  for (int i = 0; i < container.volume_mounts_size(); ++i) {
    const std::filesystem::path link = state.folder / "volumes" / container.volume_mounts(i).name();
    const std::filesystem::path& source = mounts[i].source;
    std::error_code ignored;
    if (!mounts[i].read_only && std::filesystem::is_symlink(link, ignored) && IsSharedWith(link, group) &&
        std::filesystem::is_directory(source, ignored) && std::filesystem::is_empty(source, ignored) &&
        !IsSharedWith(source, group)) {
      SKIFF_TRY(ShareFolder(state.node.runtime, source, group));
    }
  }
  return {};
}

}  // namespace skiff::containers
