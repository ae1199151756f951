#include "containers/pod/volumes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>
#include <utility>

#include "api/token_volume.h"
#include "base/file.h"
#include "base/text.h"
#include "containers/engine/runtime.h"
#include "containers/pod/environment.h"

namespace skiff::containers {
namespace {

namespace fs = std::filesystem;

struct ProjectedFile {
  std::string content;
  unsigned mode = 0;
};

bool StaysInside(std::string_view relative) {
  return !relative.starts_with('/') && !Contains(Split(relative, '/'), "..");
}

bool ShowsObjects(const core::v1::VolumeSource& source) {
  return source.has_config_map() || source.has_secret() || source.has_downward_api() || source.has_projected();
}

fs::path VolumePath(const core::v1::Volume& volume, const fs::path& pod_folder) {
  if (volume.volume_source().has_host_path()) return volume.volume_source().host_path().path();
  return pod_folder / "volumes" / volume.name();
}

// Collects the files of a volume that shows objects.
class Projection {
 public:
  Projection(const core::v1::Pod& pod, const DataReader& reader) : pod_(pod), reader_(reader) {}

  const std::map<fs::path, ProjectedFile>& files() const { return files_; }

  Result<> AddVolume(const core::v1::VolumeSource& source) {
    if (source.has_secret()) {
      return AddKeys(DataKind::kSecret, source.secret().secret_name(), source.secret(), DefaultMode(source.secret()));
    }
    if (source.has_config_map())
      return AddObject(DataKind::kConfigMap, source.config_map(), DefaultMode(source.config_map()));
    if (source.has_downward_api()) return AddFields(source.downward_api(), DefaultMode(source.downward_api()));
    const unsigned mode = DefaultMode(source.projected());
    for (const core::v1::VolumeProjection& part : source.projected().sources()) {
      if (part.has_secret()) SKIFF_TRY(AddObject(DataKind::kSecret, part.secret(), mode));
      if (part.has_config_map()) SKIFF_TRY(AddObject(DataKind::kConfigMap, part.config_map(), mode));
      SKIFF_TRY(AddFields(part.downward_api(), mode));
    }
    return {};
  }

 private:
  template <typename Source>
  static unsigned DefaultMode(const Source& source) {
    return source.has_default_mode() ? source.default_mode() : 0644;
  }

  template <typename Source>
  Result<> AddObject(DataKind kind, const Source& source, unsigned mode) {
    return AddKeys(kind, source.local_object_reference().name(), source, mode);
  }

  template <typename Source>
  Result<> AddKeys(DataKind kind, const std::string& name, const Source& source, unsigned mode) {
    const KeyValues data = SKIFF_TRY(ReadData(reader_, kind, name, source.optional()));
    if (source.items().empty()) {
      for (const auto& [key, value] : data) SKIFF_TRY(Add(key, value, mode));
    }
    for (const core::v1::KeyToPath& item : source.items()) {
      const auto found = data.find(item.key());
      if (found == data.end() && !source.optional()) return MissingKey(kind, name, item.key());
      if (found != data.end()) SKIFF_TRY(Add(item.path(), found->second, item.has_mode() ? item.mode() : mode));
    }
    return {};
  }

  template <typename Source>
  Result<> AddFields(const Source& source, unsigned mode) {
    for (const core::v1::DownwardAPIVolumeFile& item : source.items()) {
      std::string value = SKIFF_TRY(item.has_field_ref() ? PodField(pod_, item.field_ref().field_path())
                                                         : ResourceField(pod_, "", item.resource_field_ref()));
      SKIFF_TRY(Add(item.path(), std::move(value), item.has_mode() ? item.mode() : mode));
    }
    return {};
  }

  Result<> Add(const std::string& path, std::string content, unsigned mode) {
    if (path.empty() || !StaysInside(path)) return Fail(Reason::kInvalid, "the path \"{}\" leaves the volume", path);
    const unsigned for_group = pod_.spec().security_context().has_fs_group() ? 0440 : 0;
    files_[fs::path(path).lexically_normal()] = {std::move(content), (mode & 0777) | for_group};
    return {};
  }

  const core::v1::Pod& pod_;
  const DataReader& reader_;
  std::map<fs::path, ProjectedFile> files_;
};

// Each file is replaced whole, so a reader sees the old content or the new.
Result<> WriteProjection(const Projection& projection, const fs::path& folder,
                         const core::v1::PodSecurityContext& security) {
  const fs::path draft = folder.parent_path() / ".draft";
  for (const auto& [relative, file] : projection.files()) {
    const fs::path path = folder / relative;
    if (const Result<std::string> present = ReadFile(path); present.ok() && *present == file.content) continue;
    SKIFF_TRY(MakeFolder(path.parent_path(), 0755));
    SKIFF_TRY(OverwriteFile(draft, file.content, file.mode));
    // Only root may give a file away. For anyone else, the group's access has to be everyone's.
    if (security.has_fs_group() && chown(draft.c_str(), -1, security.fs_group()) != 0)
      chmod(draft.c_str(), file.mode | 0444);
    if (rename(draft.c_str(), path.c_str()) != 0) return SystemError(path.string());
  }
  std::error_code failure;
  std::vector<fs::path> stale;
  for (fs::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    if (entry->is_regular_file(failure) && !projection.files().contains(entry->path().lexically_relative(folder))) {
      stale.push_back(entry->path());
    }
  }
  for (const fs::path& path : stale) fs::remove(path, failure);
  return {};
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

// Every pod has a token volume, and none should wait for an authority that nothing may be publishing.
core::v1::VolumeSource WithOptionalConfigMaps(core::v1::VolumeSource source) {
  if (!source.has_projected()) return source;
  for (core::v1::VolumeProjection& part : *source.mutable_projected()->mutable_sources()) {
    if (part.has_config_map()) part.mutable_config_map()->set_optional(true);
  }
  return source;
}

// A kind of volume that is not served stands as an empty folder, and an event says so.
Result<> PrepareVolume(const core::v1::Pod& pod, const core::v1::Volume& volume, const fs::path& pod_folder,
                       const DataReader& reader) {
  const core::v1::VolumeSource& source = volume.volume_source();
  if (source.has_host_path()) return PrepareHostPath(source.host_path());
  if (!StaysInside(volume.name())) return Fail(Reason::kInvalid, "the name is not a folder's");
  const fs::path folder = VolumePath(volume, pod_folder);
  std::error_code ignored;
  if (!fs::exists(folder, ignored)) SKIFF_TRY(MakeFolder(folder, ShowsObjects(source) ? 0755 : 0777));
  if (!ShowsObjects(source)) return {};
  Projection projection(pod, reader);
  SKIFF_TRY(projection.AddVolume(api::IsTokenVolume(volume) ? WithOptionalConfigMaps(source) : source));
  return WriteProjection(projection, folder, pod.spec().security_context());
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
  if (!fs::exists(path, failure)) SKIFF_TRY(MakeFolder(path, 0777));
  return path;
}

}  // namespace

Result<> PrepareVolumes(const core::v1::Pod& pod, const fs::path& pod_folder, const DataReader& reader) {
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    const Result<> prepared = PrepareVolume(pod, volume, pod_folder, reader);
    if (!prepared.ok())
      return Within(fmt::format("MountVolume.SetUp failed for volume \"{}\"", volume.name()), prepared.error());
  }
  return {};
}

Result<std::vector<BindMount>> ResolveMounts(const core::v1::Pod& pod, const core::v1::Container& container,
                                             const fs::path& pod_folder, const KeyValues& variables) {
  std::vector<BindMount> mounts;
  const auto& volumes = pod.spec().volumes();
  for (const core::v1::VolumeMount& mount : container.volume_mounts()) {
    const auto volume =
        std::find_if(volumes.begin(), volumes.end(), [&](const auto& v) { return v.name() == mount.name(); });
    if (volume == volumes.end()) return Fail(Reason::kInvalid, "no volume is named \"{}\"", mount.name());
    fs::path source = VolumePath(*volume, pod_folder);
    const std::string relative = mount.sub_path() + ExpandVariables(mount.sub_path_expr(), variables);
    if (!relative.empty()) source = SKIFF_TRY(ResolveSubPath(source, relative));
    mounts.push_back({std::move(source), fs::path("/") / mount.mount_path(),
                      mount.read_only() || ShowsObjects(volume->volume_source())});
  }
  return mounts;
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
