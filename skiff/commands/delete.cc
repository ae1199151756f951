#include "skiff/commands/delete.h"

#include "base/log.h"
#include "base/text.h"
#include "skiff/clusters/merge.h"
#include "skiff/clusters/remove.h"
#include "skiff/commands/flags.h"
#include "skiff/container_node.h"
#include "skiff/stopped_cluster.h"

namespace skiff {
namespace {

// The data goes last, since it says where the rest is: a deletion that has failed can be tried again.
Result<std::string> DeleteCluster(const ClusterFinder& find, const std::string& engine, bool force) {
  const auto unless_forced = [force](const auto& step) -> Result<> {
    if (step.ok()) return {};
    if (!force) return Fail(step.error().reason, "{}; --force deletes the cluster all the same", step.error().message);
    log::Warning("{}", step.error().message);
    return {};
  };
  const clusters::Cluster cluster = SKIFF_TRY(find());
  SKIFF_TRY(clusters::MustBeSkiffs(cluster));
  const std::string title = Printable(cluster.Title());
  const StoppedCluster stopped = SKIFF_TRY(StoppedCluster::Stop(cluster.folder));
  const Options options{.data_dir = cluster.folder, .container_host = engine};
  SKIFF_TRY(unless_forced(TakeDown(options)));
  SKIFF_TRY(unless_forced(clusters::UnmergeKubeconfigs(cluster)));
  SKIFF_TRY(unless_forced(RemoveClaimsData(options)));
  SKIFF_TRY(clusters::RemoveData(cluster));
  std::error_code ignored;
  const bool stays = std::filesystem::exists(cluster.folder, ignored);
  return fmt::format("Deleted the cluster {}{}", title, stays ? "; its folder stays, with what is not skiff's" : "");
}

}  // namespace

Command DeleteCommand(CLI::App& flags) {
  const ClusterFinder find = AddClusterChoiceFlags(flags);
  const auto engine = std::make_shared<std::string>();
  const auto force = std::make_shared<bool>(false);
  flags.add_option("--container-host", *engine, "The engine's socket, if it has moved");
  flags.add_flag("--force", *force, "Go on even if its containers or its merged context cannot be removed");
  return [=] { return PrintOutcome(DeleteCluster(find, *engine, *force)); };
}

}  // namespace skiff
