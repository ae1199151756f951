#include "containers/pod/volumes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "containers/engine/runtime.h"
#include "containers/pod/environment.h"

namespace skiff::containers {
namespace {

namespace fs = std::filesystem;

// A kind of volume that is not served stands as an empty folder, and an event says so.
Result<> PrepareVolume(const core::v1::Pod& pod, const core::v1::Volume& volume, const fs::path& pod_folder,
                       const DataReader& reader, const TokenSource& tokens) {
  const core::v1::VolumeSource& source = volume.volume_source();
  if (source.has_host_path()) return PrepareHostPath(source.host_path());
  if (!StaysInside(volume.name())) return Fail(Reason::kInvalid, "the name is not a folder's");
  const fs::path folder = VolumePath(volume, pod_folder);
  const core::v1::PodSecurityContext& security = pod.spec().security_context();
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(folder, ignored))) {
    SKIFF_TRY(MakeFolder(folder, ShowsObjects(source) ? 0755 : 0777));
    // Where skiff may not give the folder away, it is open to everyone anyway.
    if (security.has_fs_group() && chown(folder.c_str(), -1, security.fs_group()) == 0)
      fs::permissions(folder, fs::perms::set_gid, fs::perm_options::add, ignored);
  }
  if (!ShowsObjects(source)) return {};
  return ProjectVolume(pod, volume, folder, reader, tokens);
}

// A container may have left a link in the volume, which the engine would follow on the host.
Result<fs::path> ResolveSubPath(const fs::path& volume, const std::string& relative) {
  std::error_code root_failure;
  std::error_code failure;
  const fs::path root = fs::canonical(volume, root_failure);
  fs::path path = fs::weakly_canonical(root / relative, failure);
  if (root_failure || failure || !StaysInside(relative) || !StaysInside(path.lexically_relative(root).string())) {
    return Fail(Reason::kInvalid, "the subPath \"{}\" leaves its volume", relative);
  }
  const auto mode = static_cast<unsigned>(fs::status(root, failure).permissions());
  fs::path folder;
  for (const fs::path& part : path) {
    if (!fs::exists(folder /= part, failure)) SKIFF_TRY(MakeFolder(folder, mode));
  }
  return path;
}

}  // namespace

bool StaysInside(std::string_view relative) {
  return !relative.starts_with('/') && !Contains(Split(relative, '/'), "..");
}

fs::path VolumePath(const core::v1::Volume& volume, const fs::path& pod_folder) {
  if (volume.volume_source().has_host_path()) return volume.volume_source().host_path().path();
  return pod_folder / "volumes" / volume.name();
}

Error SetUpFailure(const core::v1::Volume& volume, const Error& cause) {
  return Within(fmt::format("MountVolume.SetUp failed for volume \"{}\"", volume.name()), cause);
}

Result<> PrepareHostPath(const core::v1::HostPathVolumeSource& source) {
  static const std::map<std::string, fs::file_type> kTypes = {
      {"Directory", fs::file_type::directory}, {"DirectoryOrCreate", fs::file_type::directory},
      {"File", fs::file_type::regular},        {"FileOrCreate", fs::file_type::regular},
      {"Socket", fs::file_type::socket},       {"CharDevice", fs::file_type::character},
      {"BlockDevice", fs::file_type::block}};
  if (!source.path().starts_with('/')) return Fail(Reason::kInvalid, "the hostPath {} is not absolute", source.path());
  std::error_code ignored;
  const fs::file_type found = fs::status(source.path(), ignored).type();
  if (found == fs::file_type::not_found) {
    if (source.type().empty() || source.type() == "DirectoryOrCreate") return MakeFolder(source.path(), 0755);
    if (source.type() == "FileOrCreate") return OverwriteFile(source.path(), "", 0644);
  }
  const auto wanted = kTypes.find(source.type());
  if (wanted == kTypes.end() || wanted->second == found) return {};
  return Fail(Reason::kInvalid, "hostPath type check failed: {} is not a {}", source.path(), source.type());
}

Result<> PrepareVolumes(const core::v1::Pod& pod, const fs::path& pod_folder, const DataReader& reader) {
  return PrepareVolumes(pod, pod_folder, reader, nullptr);
}

// One that fails does not keep a running pod's others, and so its token, from being refreshed.
Result<> PrepareVolumes(const core::v1::Pod& pod, const fs::path& pod_folder, const DataReader& reader,
                        const TokenSource& tokens) {
  Result<> outcome;
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    const Result<> prepared = PrepareVolume(pod, volume, pod_folder, reader, tokens);
    if (outcome.ok() && !prepared.ok()) outcome = SetUpFailure(volume, prepared.error());
  }
  return outcome;
}

Result<std::vector<BindMount>> ResolveMounts(const core::v1::Pod& pod, const core::v1::Container& container,
                                             const fs::path& pod_folder, const KeyValues& variables) {
  std::vector<BindMount> mounts;
  const auto& volumes = pod.spec().volumes();
  for (const core::v1::VolumeMount& mount : container.volume_mounts()) {
    const auto volume =
        std::find_if(volumes.begin(), volumes.end(), [&](const auto& v) { return v.name() == mount.name(); });
    if (volume == volumes.end()) return Fail(Reason::kInvalid, "no volume is named \"{}\"", mount.name());
    const core::v1::VolumeSource& kind = volume->volume_source();
    fs::path source = VolumePath(*volume, pod_folder);
    std::error_code ignored;
    if (!kind.has_host_path() && fs::is_symlink(source, ignored)) source = fs::read_symlink(source, ignored);
    const std::string relative = mount.sub_path() + ExpandVariables(mount.sub_path_expr(), variables);
    if (!relative.empty()) source = SKIFF_TRY(ResolveSubPath(source, relative));
    mounts.push_back({std::move(source), fs::path("/") / mount.mount_path(),
                      mount.read_only() || ShowsObjects(kind) || kind.persistent_volume_claim().read_only()});
  }
  return mounts;
}

Result<> MakeNestedMountPoints(const std::vector<BindMount>& mounts, const fs::path& pod_folder) {
  const auto below = [](const fs::path& path, const fs::path& folder) {
    const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
    return relative != "." && StaysInside(relative.string()) ? relative : fs::path();
  };
  std::error_code ignored;
  const fs::path own = fs::weakly_canonical(pod_folder, ignored);
  for (const BindMount& inner : mounts) {
    const BindMount* outer = nullptr;
    for (const BindMount& other : mounts) {
      const bool closer = outer == nullptr || !below(other.target, outer->target).empty();
      if (closer && !below(inner.target, other.target).empty()) outer = &other;
    }
    if (outer == nullptr || !outer->read_only) continue;
    const fs::path point = fs::weakly_canonical(outer->source / below(inner.target, outer->target), ignored);
    if (below(point, own).empty() || fs::exists(fs::symlink_status(point, ignored))) continue;
    const bool is_folder = fs::is_directory(inner.source, ignored);
    const fs::path folder = is_folder ? point : point.parent_path();
    if (!fs::exists(folder, ignored)) SKIFF_TRY(MakeFolder(folder, 0755));
    if (!is_folder) SKIFF_TRY(MakeFileMountPoint(point));
  }
  return {};
}

// Writing before truncating means that a reader never finds the file empty.
Result<> OverwriteFile(const fs::path& path, std::string_view content, unsigned mode) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode);
  const auto size = static_cast<ssize_t>(content.size());
  Result<> outcome;
  if (file < 0 || write(file, content.data(), size) != size || ftruncate(file, size) != 0 || fchmod(file, mode) != 0) {
    outcome = SystemError("cannot write " + path.string());
  }
  if (file >= 0) close(file);
  return outcome;
}

}  // namespace skiff::containers
