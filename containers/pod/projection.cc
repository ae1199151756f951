#include "containers/pod/projection.h"

#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <optional>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "api/token_volume.h"
#include "base/file.h"
#include "containers/engine/runtime.h"
#include "containers/pod/volumes.h"

namespace skiff::containers {
namespace {

namespace fs = std::filesystem;

struct ProjectedFile {
  std::string content;
  unsigned mode = 0;
  std::optional<int64_t> owner;
};

// The user that every container of the pod is told to run as, if there is one.
std::optional<int64_t> CommonUserOf(const core::v1::PodSpec& spec) {
  std::set<std::optional<int64_t>> users;
  for (const auto* containers : {&spec.init_containers(), &spec.containers()}) {
    for (const core::v1::Container& container : *containers) {
      std::optional<int64_t> user;
      if (spec.security_context().has_run_as_user()) user = spec.security_context().run_as_user();
      if (container.security_context().has_run_as_user()) user = container.security_context().run_as_user();
      users.insert(user);
    }
  }
  return users.size() == 1 ? *users.begin() : std::nullopt;
}

// Collects the files of a volume that shows objects.
class Projection {
 public:
  // Every pod has the volume that admission injects, and none should wait for an authority or a default account that no
  // controller may be there to make.
  Projection(const core::v1::Pod& pod, const DataReader& reader, const TokenSource& tokens, bool injected)
      : pod_(pod), reader_(reader), tokens_(tokens), injected_(injected) {}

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
      if (part.has_service_account_token() && tokens_) SKIFF_TRY(AddToken(part.service_account_token(), mode));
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
    const bool optional = source.optional() || injected_;
    const KeyValues data = SKIFF_TRY(ReadData(reader_, kind, name, optional));
    if (source.items().empty()) {
      for (const auto& [key, value] : data) SKIFF_TRY(Add(key, value, mode));
    }
    for (const core::v1::KeyToPath& item : source.items()) {
      const auto found = data.find(item.key());
      if (found == data.end() && !optional) return MissingKey(kind, name, item.key());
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

  // As on Kubernetes, a token is closed to other users once it is known who needs it.
  Result<> AddToken(const core::v1::ServiceAccountTokenProjection& wanted, unsigned mode) {
    Result<std::string> token = tokens_(wanted);
    if (token.Is(Reason::kNotFound) && injected_ && pod_.spec().service_account_name() == "default") return {};
    const std::optional<int64_t> user = CommonUserOf(pod_.spec());
    if (user || pod_.spec().security_context().has_fs_group()) mode = 0600;
    return Add(wanted.path(), SKIFF_TRY(std::move(token)), mode, user);
  }

  Result<> Add(const std::string& path, std::string content, unsigned mode, std::optional<int64_t> owner = {}) {
    if (path.empty() || !StaysInside(path)) return Fail(Reason::kInvalid, "the path \"{}\" leaves the volume", path);
    const unsigned for_group = pod_.spec().security_context().has_fs_group() ? 0440 : 0;
    files_[fs::path(path).lexically_normal()] = {std::move(content), (mode & 0777) | for_group, owner};
    return {};
  }

  const core::v1::Pod& pod_;
  const DataReader& reader_;
  const TokenSource& tokens_;
  const bool injected_;
  std::map<fs::path, ProjectedFile> files_;
};

// Only root may give a file away. For anyone else, the access that was meant has to be everyone's.
void GiveAway(const fs::path& path, const ProjectedFile& file, const core::v1::PodSecurityContext& security) {
  if (!file.owner && !security.has_fs_group()) return;
  const int64_t group = security.has_fs_group() ? security.fs_group() : -1;
  if (geteuid() != 0 || chown(path.c_str(), file.owner.value_or(-1), group) != 0) chmod(path.c_str(), file.mode | 0444);
}

bool IsFileMountPoint(const fs::directory_entry& entry) {
  std::error_code ignored;
  return entry.status(ignored).permissions() == fs::perms::none && entry.file_size(ignored) == 0;
}

// Each file is replaced whole, so a reader sees the old content or the new.
Result<> WriteProjection(const Projection& projection, const fs::path& folder,
                         const core::v1::PodSecurityContext& security) {
  const fs::path draft = folder.parent_path() / ".draft";
  for (const auto& [relative, file] : projection.files()) {
    const fs::path path = folder / relative;
    if (const Result<std::string> present = ReadFile(path); present.ok() && *present == file.content) continue;
    SKIFF_TRY(MakeFolder(path.parent_path(), 0755));
    SKIFF_TRY(OverwriteFile(draft, file.content, file.mode));
    GiveAway(draft, file, security);
    if (rename(draft.c_str(), path.c_str()) != 0) return SystemError(path.string());
  }
  std::error_code failure;
  std::vector<fs::path> stale;
  for (fs::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const bool wanted = projection.files().contains(entry->path().lexically_relative(folder));
    if (!wanted && entry->is_regular_file(failure) && !IsFileMountPoint(*entry)) stale.push_back(entry->path());
  }
  for (const fs::path& path : stale) fs::remove(path, failure);
  return {};
}

}  // namespace

bool ShowsObjects(const core::v1::VolumeSource& source) {
  return source.has_config_map() || source.has_secret() || source.has_downward_api() || source.has_projected();
}

Result<> ProjectVolume(const core::v1::Pod& pod, const core::v1::Volume& volume, const fs::path& folder,
                       const DataReader& reader, const TokenSource& tokens) {
  Projection projection(pod, reader, tokens, api::IsTokenVolume(volume));
  SKIFF_TRY(projection.AddVolume(volume.volume_source()));
  return WriteProjection(projection, folder, pod.spec().security_context());
}

Result<> MakeFileMountPoint(const fs::path& path) { return OverwriteFile(path, "", 0); }

}  // namespace skiff::containers
