#include "containers/engine/folders.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "base/text.h"
#include "containers/engine/pause/protocol.h"

namespace skiff::containers {
namespace {

// A folder may hold millions of files, and the node's loop also carries the Services' connections.
bool SucceedsOnAnotherThread(const std::function<bool()>& work) {
  bool succeeded = false;
  Signal done;
  const std::jthread thread([&] {
    succeeded = work();
    done.Notify();
  });
  done.Wait();
  return succeeded;
}

Result<> RunInContainer(const Runtime& runtime, const std::filesystem::path& folder, std::vector<std::string> task) {
  SKIFF_TRY(runtime.EnsurePauseImage());
  const std::string owner = fmt::format("{}{:016x}", kFolderOwnerPrefix, Fingerprint(folder.string()));
  api::JsonObject host{{"NetworkMode", "none"}};
  host["Mounts"].emplace_array().emplace_back(
      api::JsonObject{{"Type", "bind"}, {"Source", folder.string()}, {"Target", pause_program::kFolderMount}});
  api::JsonObject config{{"Image", PauseImage()}};
  task.insert(task.begin(), "/anchor");
  config["Entrypoint"] = api::JsonArray(task.begin(), task.end());
  config["Labels"] = LabelsJson(runtime.LabelsOf(owner));
  config["HostConfig"] = std::move(host);

  const Engine& engine = runtime.engine();
  const std::string id = SKIFF_TRY(runtime.Create(owner, runtime.network() + "_" + owner, config)).id;
  const Result<> started = engine.Start(id);
  const Result<int> code = started.ok() ? engine.Wait(id) : started.error();
  SKIFF_TRY(engine.Remove(id));
  if (SKIFF_TRY(code) != 0) return Fail(Reason::kInternalError, "{}", std::generic_category().message(*code));
  return {};
}

bool ShareFile(const std::filesystem::path& path, int64_t group) {
  struct stat found = {};
  if (lstat(path.c_str(), &found) != 0) return errno == ENOENT;
  if (found.st_gid != group && lchown(path.c_str(), -1, group) != 0) return false;
  const unsigned mode = pause_program::SharedMode(found.st_mode);
  return S_ISLNK(found.st_mode) || mode == found.st_mode ||
         fchmodat(AT_FDCWD, path.c_str(), mode, AT_SYMLINK_NOFOLLOW) == 0;
}

}  // namespace

Result<> RemoveFolder(const Runtime& runtime, const std::filesystem::path& folder) {
  std::error_code failure;
  const bool removed = SucceedsOnAnotherThread([&] {
    std::filesystem::remove_all(folder, failure);
    return !failure;
  });
  if (removed) return {};
  const std::string what = "cannot remove " + folder.string();
  if (const Result<> emptied = RunInContainer(runtime, folder, {pause_program::kEmptyFolder}); !emptied.ok())
    return Within(what, emptied.error());
  std::filesystem::remove(folder, failure);
  if (!failure) return {};
  return Fail(Reason::kInternalError, "{}: {}", what, failure.message());
}

// The folder itself comes last, so that IsSharedWith does not take an interrupted change for a whole one.
Result<> ShareFolder(const Runtime& runtime, const std::filesystem::path& folder, int64_t group) {
  const bool shared = SucceedsOnAnotherThread([&] {
    std::error_code failure;
    for (std::filesystem::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      if (!ShareFile(entry->path(), group)) return false;
    }
    return !failure && ShareFile(folder / ".", group);
  });
  if (shared) return {};
  const Result<> changed = RunInContainer(runtime, folder, {pause_program::kShareFolder, std::to_string(group)});
  if (!changed.ok())
    return Within(fmt::format("cannot give {} to the group {}", folder.string(), group), changed.error());
  return {};
}

bool IsSharedWith(const std::filesystem::path& folder, int64_t group) {
  struct stat found = {};
  return stat(folder.c_str(), &found) == 0 && found.st_gid == group &&
         pause_program::SharedMode(found.st_mode) == found.st_mode;
}

}  // namespace skiff::containers
