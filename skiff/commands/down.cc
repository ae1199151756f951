#include "skiff/commands/down.h"

#include "base/environment.h"
#include "skiff/commands/flags.h"
#include "skiff/container_node.h"

namespace skiff {

Command DownCommand(CLI::App& flags) {
  const ClusterFinder find = AddClusterChoiceFlags(flags);
  const auto engine = std::make_shared<std::string>();
  flags.add_option("--container-host", *engine, "The engine's socket, if it has moved");
  return [=] {
    const Result<clusters::Cluster> cluster = find();
    if (!cluster.ok()) return ExitStatusOf(cluster.error());
    // A named cluster stays with the engine that it was made on.
    if (engine->empty() && cluster->name.empty()) *engine = EnvironmentText("DOCKER_HOST");
    return PrintOutcome(TakeDown({.data_dir = cluster->folder, .container_host = *engine, .name = cluster->name}));
  };
}

}  // namespace skiff
