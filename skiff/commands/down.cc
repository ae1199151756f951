#include "skiff/commands/down.h"

#include "skiff/commands/flags.h"
#include "skiff/container_node.h"

namespace skiff {

Command DownCommand(CLI::App& flags) {
  const auto options = std::make_shared<Options>(LastingOptions());
  flags.add_option("--data-dir", options->data_dir, "The cluster's data folder");
  flags.add_option("--container-host", options->container_host, "The engine's socket, if it has moved")
      ->envname("DOCKER_HOST");
  return [=] { return PrintOutcome(TakeDown(*options)); };
}

}  // namespace skiff
