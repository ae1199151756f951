#include "skiff/clusters/cluster.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "api/names.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "client/data_dir_state.h"
#include "client/kubeconfig.h"

namespace skiff::clusters {
namespace {

// Beside the default data folder, so that removing that one takes no other with it.
std::filesystem::path FolderOfNamedClusters() { return client::DefaultDataDir() += "-clusters"; }

// Without links, dots or a last slash.
std::filesystem::path Resolved(const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::path absolute = std::filesystem::absolute(path, failure);
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute, failure);
  return ((failure ? absolute : resolved) / "").parent_path();
}

Result<Cluster> ExistingCluster(const std::string& name) {
  Cluster cluster = ClusterNamed(name);
  std::error_code ignored;
  if (std::filesystem::is_directory(cluster.folder, ignored)) return cluster;
  std::vector<std::string> others;
  for (const Cluster& other : AllClusters()) others.push_back(other.Title());
  return Fail(Reason::kNotFound, "there is no cluster named {}{}{}", name, others.empty() ? "" : "; --name can be ",
              fmt::join(others, ", "));
}

// Never falls back on the default cluster, which `skiff delete` would then remove in place of another.
Result<Cluster> ClusterOfKubeconfigs(std::string_view listed) {
  // A stopped cluster has no kubeconfig, but the path still tells which is meant.
  for (const std::string_view path : Split(listed, ':')) {
    if (const auto folder = client::DataDirOfKubeconfig(path)) return ClusterIn(*folder);
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) break;
  }
  const Result<client::Kubeconfig> config = client::LoadKubeconfig("");
  if (config.ok() && !config->data_dir.empty()) {
    // A copy may come from another machine, or from a cluster that has been deleted and made again.
    Cluster cluster = ClusterIn(config->data_dir);
    if (ReadFile(cluster.folder / "ca.crt").value_or("") == config->ca_pem) return cluster;
  }
  return Fail(Reason::kNotFound, "KUBECONFIG leads to no skiff cluster on this machine ({}): choose one with --name",
              config.ok()                    ? "its server is " + config->server
              : config.Is(Reason::kNotFound) ? fmt::format("it is {}", listed)
                                             : config.error().message);
}

}  // namespace

std::string Cluster::Title() const {
  if (!name.empty()) return name;
  return SamePlace(folder, client::DefaultDataDir()) ? kDefaultName : folder.string();
}

std::string Cluster::Flag() const {
  const std::string title = Title();
  return (title == folder ? "--data-dir " : "--name ") + ShellWord(title);
}

std::filesystem::path Cluster::kubeconfig() const { return folder / client::kKubeconfigFileName; }

Cluster ClusterNamed(const std::string& name) {
  std::error_code ignored;
  if (name == kDefaultName) return {"", std::filesystem::absolute(client::DefaultDataDir(), ignored)};
  return {name, std::filesystem::absolute(FolderOfNamedClusters() / name, ignored)};
}

Cluster ClusterIn(const std::filesystem::path& folder) {
  const std::string name = Resolved(folder).filename();
  if (api::CheckDnsLabel(name).empty() && SamePlace(folder, ClusterNamed(name).folder)) return ClusterNamed(name);
  std::error_code ignored;
  return {"", std::filesystem::absolute(folder, ignored)};
}

std::vector<Cluster> AllClusters() {
  std::vector<Cluster> all{ClusterNamed(kDefaultName)};
  std::error_code failure;
  for (std::filesystem::directory_iterator each(FolderOfNamedClusters(), failure), end; each != end;
       each.increment(failure)) {
    const std::string name = each->path().filename();
    if (api::CheckDnsLabel(name).empty() && name != kDefaultName) all.push_back(ClusterNamed(name));
  }
  std::erase_if(all, [](const Cluster& cluster) { return !client::IsDataDir(cluster.folder); });
  std::ranges::sort(all, {}, &Cluster::name);
  return all;
}

Result<Cluster> FindCluster(const std::string& name, const std::string& data_dir) {
  if (!name.empty()) return ExistingCluster(name);
  if (data_dir.empty()) {
    const std::string_view listed = EnvironmentText("KUBECONFIG");
    return listed.empty() ? ExistingCluster(kDefaultName) : ClusterOfKubeconfigs(listed);
  }
  if (std::error_code ignored; std::filesystem::is_directory(data_dir, ignored)) return ClusterIn(data_dir);
  return Fail(Reason::kNotFound, "there is no data folder {}", data_dir);
}

Result<> MustBeSkiffs(const Cluster& cluster) {
  if (client::IsDataDir(cluster.folder)) return {};
  return Fail(Reason::kBadRequest, "{} is not a cluster's data folder", cluster.folder.string());
}

bool SamePlace(const std::filesystem::path& a, const std::filesystem::path& b) { return Resolved(a) == Resolved(b); }

}  // namespace skiff::clusters
