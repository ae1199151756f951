#pragma once

#include <string>
#include <vector>

#include "skiff/commands/command.h"
#include "skiff/options.h"

namespace skiff {

// `skiff run`. `command` is what follows "--", and must outlive the result.
Command RunCommand(CLI::App& flags, const std::vector<std::string>& command);

// Starts a cluster, runs the command with KUBECONFIG set, and returns the command's exit status as a
// shell would. Signals are passed on, and the cluster lasts until the command has ended.
int RunWithCluster(Options options, std::vector<std::string> command);

}  // namespace skiff
