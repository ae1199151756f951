#include "skiff/commands/kubeconfig.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "client/kubeconfig.h"
#include "skiff/clusters/merge.h"
#include "skiff/clusters/status.h"
#include "skiff/commands/flags.h"
#include "skiff/context_name.h"

namespace skiff {
namespace {

Result<std::string> PrintOrMergeKubeconfig(const ClusterFinder& find, bool merge) {
  const clusters::Cluster cluster = SKIFF_TRY(find());
  SKIFF_TRY(clusters::MustBeRunning(cluster));
  if (!merge) return std::string(Trim(SKIFF_TRY(ReadFile(cluster.kubeconfig()))));

  const std::filesystem::path file = SKIFF_TRY(clusters::MergeKubeconfig(cluster));
  if (!EnvironmentText("KUBECONFIG").empty()) {
    const std::string reached = client::LoadKubeconfig("").value_or({}).data_dir;
    if (reached.empty() || !clusters::SamePlace(reached, cluster.folder))
      log::Warning("KUBECONFIG does not lead to this cluster: unset it");
  }
  return fmt::format("Merged into {}; the current context is {}", Printable(file.string()), ContextName(cluster.name));
}

}  // namespace

Command KubeconfigCommand(CLI::App& flags) {
  const ClusterFinder find = AddClusterChoiceFlags(flags);
  const auto merge = std::make_shared<bool>(false);
  flags.add_flag("--merge", *merge, "Add it to $KUBECONFIG or ~/.kube/config, and select it");
  return [=] { return PrintOutcome(PrintOrMergeKubeconfig(find, *merge)); };
}

}  // namespace skiff
