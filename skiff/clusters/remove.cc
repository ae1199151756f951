#include "skiff/clusters/remove.h"

#include "base/log_file.h"
#include "client/data_dir_state.h"
#include "skiff/container_node.h"

namespace skiff::clusters {
namespace {

// A mark comes after what it marks, so that a removal that has failed can be tried again.
std::vector<std::filesystem::path> SkiffsFilesIn(const Cluster& cluster) {
  const std::filesystem::path& folder = cluster.folder;
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  if (std::filesystem::exists(folder / kContainersFileName, ignored) &&
      !std::filesystem::is_directory(folder / kContainersFileName, ignored)) {
    for (const char* name : {"pods", "volumes", kContainersFileName}) files.push_back(folder / name);
  }
  if (std::filesystem::exists(folder / "store" / "FORMAT", ignored)) files.push_back(folder / "store");
  for (const char* name :
       {"ca.crt", "ca.key", "front-proxy-ca.crt", "front-proxy-ca.key", "token", "service-account.key"})
    files.push_back(folder / name);
  files.insert(files.end(), {cluster.kubeconfig(), cluster.log(), log::OlderFile(cluster.log()), cluster.merges(),
                             cluster.record()});
  return files;
}

std::vector<std::filesystem::path> AllButTheLockIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator each(folder, failure), end; each != end; each.increment(failure)) {
    if (each->path().filename() != client::kLockFileName) files.push_back(each->path());
  }
  return files;
}

}  // namespace

Result<> RemoveData(const Cluster& cluster) {
  std::error_code failure;
  const bool linked = std::filesystem::is_symlink(cluster.folder, failure);
  std::vector<std::filesystem::path> files =
      cluster.name.empty() || linked ? SkiffsFilesIn(cluster) : AllButTheLockIn(cluster.folder);
  files.push_back(cluster.folder / client::kLockFileName);
  for (const std::filesystem::path& file : files) {
    std::filesystem::remove_all(file, failure);
    if (failure) return Fail(Reason::kInternalError, "cannot remove {}: {}", file.string(), failure.message());
  }
  if (AllButTheLockIn(cluster.folder).empty()) std::filesystem::remove(cluster.folder, failure);
  return {};
}

}  // namespace skiff::clusters
