#include "skiff/clusters/merge.h"

#include <algorithm>

#include "api/text/yaml.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "client/data_dir_state.h"
#include "client/kubeconfig.h"
#include "skiff/clusters/kubeconfig_entries.h"
#include "skiff/clusters/kubeconfig_file.h"
#include "skiff/clusters/record.h"
#include "skiff/context_name.h"

namespace skiff::clusters {
namespace {

using KubeconfigPaths = std::vector<std::filesystem::path>;

// A data folder's own kubeconfig is not the user's: it is written anew at each start.
KubeconfigPaths UsersKubeconfigs() {
  KubeconfigPaths paths;
  std::error_code ignored;
  for (const std::string_view listed : Split(EnvironmentText("KUBECONFIG"), ':')) {
    if (listed.empty()) continue;
    const std::filesystem::path path = std::filesystem::absolute(listed, ignored);
    const bool of_deleted_cluster =
        path.filename() == client::kKubeconfigFileName && ClusterIn(path.parent_path()).Title() != path.parent_path();
    if (!client::DataDirOfKubeconfig(path) && !of_deleted_cluster) paths.push_back(path);
  }
  if (paths.empty()) paths.push_back(std::filesystem::absolute(HomeFolder() / ".kube" / "config", ignored));
  return paths;
}

KubeconfigPaths RememberedMerges(const Cluster& cluster) {
  const api::Json record = api::ParseJson(ReadFile(cluster.merges()).value_or("")).value_or(nullptr);
  KubeconfigPaths paths;
  for (const api::Json& path : api::ArrayAt(record, "files")) {
    if (path.is_string()) paths.emplace_back(path.get_string().c_str());
  }
  return paths;
}

Result<> RememberMerge(const Cluster& cluster, const std::filesystem::path& path) {
  const KubeconfigPaths known = RememberedMerges(cluster);
  if (Contains(known, path)) return {};
  api::JsonArray files;
  for (const std::filesystem::path& each : known) files.emplace_back(each.string());
  files.emplace_back(path.string());
  return WritePrivateFile(cluster.merges(), IndentedJson(api::JsonObject{{"files", files}}));
}

Result<api::Json> OwnKubeconfig(const Cluster& cluster) {
  client::Kubeconfig config = SKIFF_TRY(client::LoadKubeconfig(cluster.kubeconfig()));
  config.name = ContextName(cluster.name);
  config.data_dir = cluster.folder;  // An earlier release, which may be what runs there, leaves it out.
  return api::ParseYaml(client::KubeconfigText(config));
}

bool HasEntriesOf(const api::JsonObject& config, const Cluster& cluster) {
  const std::string folder = DataDirOfEntry(config, ContextName(cluster.name)).value_or("");
  return !folder.empty() && SamePlace(folder, cluster.folder);
}

// Takes the lock only if there is something to do, so that a file in a folder that is gone, or read-only, is no error.
Result<> ChangeIfNeeded(const std::filesystem::path& path, const std::function<Result<>(api::JsonObject&)>& change) {
  const api::JsonObject before = SKIFF_TRY(ReadUsersKubeconfig(path));
  api::JsonObject after = before;
  if (const Result<> changed = change(after); !changed.ok()) return Within(path.string(), changed.error());
  return after == before ? Result<>() : ChangeUsersKubeconfig(path, change);
}

}  // namespace

Result<std::filesystem::path> MergeKubeconfig(const Cluster& cluster) {
  const api::Json own = SKIFF_TRY(OwnKubeconfig(cluster));
  const std::string name = ContextName(cluster.name);
  // As with kubectl, entries are changed where they are. New ones, and the choice of a context, go into the first file
  // that exists, or else the last.
  const KubeconfigPaths paths = UsersKubeconfigs();
  std::optional<std::filesystem::path> first;
  std::optional<std::filesystem::path> holder;
  for (const std::filesystem::path& path : paths) {
    api::JsonObject config = SKIFF_TRY(ReadUsersKubeconfig(path));
    if (std::error_code ignored; !first && std::filesystem::exists(path, ignored)) first = path;
    if (!holder && DataDirOfEntry(config, name)) holder = path;
    if (const Result<> fits = AddEntries(config, own); !fits.ok()) return Within(path.string(), fits.error());
  }
  const std::filesystem::path selector = first.value_or(paths.back());
  std::filesystem::path target = holder.value_or(selector);
  for (const std::filesystem::path& path : std::set{target, selector}) {
    SKIFF_TRY(RememberMerge(cluster, path));
    SKIFF_TRY(ChangeUsersKubeconfig(path, [&](api::JsonObject& config) -> Result<> {
      if (path == target) SKIFF_TRY(AddEntries(config, own));
      if (path == selector) config["current-context"] = name;
      return {};
    }));
  }
  return target;
}

Result<> RefreshMergedKubeconfigs(const Cluster& cluster) {
  Result<> outcome;
  for (const std::filesystem::path& path : RememberedMerges(cluster)) {
    const api::Json own = SKIFF_TRY(OwnKubeconfig(cluster));
    const Result<> refreshed = ChangeIfNeeded(path, [&](api::JsonObject& config) -> Result<> {
      if (!HasEntriesOf(config, cluster)) return {};
      // The user may have renamed the context.
      api::Json without_context = own;
      without_context.as_object().erase("contexts");
      return AddEntries(config, without_context);
    });
    if (outcome.ok()) outcome = refreshed;
  }
  return outcome;
}

Result<> UnmergeKubeconfigs(const Cluster& cluster) {
  KubeconfigPaths paths = RememberedMerges(cluster);
  for (const std::filesystem::path& path : UsersKubeconfigs()) {
    if (ReadUsersKubeconfig(path).ok()) paths.push_back(path);  // One that it was never merged into may be broken.
  }
  const std::string name = ContextName(cluster.name);
  // One file may select a context of another.
  std::set<std::string> contexts;
  for (const std::filesystem::path& path : paths) {
    api::JsonObject config = ReadUsersKubeconfig(path).value_or({});
    if (HasEntriesOf(config, cluster)) contexts.merge(RemoveEntries(config, name));
  }
  Result<> outcome;
  for (const std::filesystem::path& path : paths) {
    const Result<> removed = ChangeIfNeeded(path, [&](api::JsonObject& config) -> Result<> {
      if (HasEntriesOf(config, cluster)) RemoveEntries(config, name);
      UnselectIfGone(config, contexts);
      return {};
    });
    if (outcome.ok()) outcome = removed;
  }
  return outcome;
}

}  // namespace skiff::clusters
