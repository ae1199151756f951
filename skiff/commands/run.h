#pragma once

#include <string>
#include <vector>

#include "skiff/options.h"

namespace skiff {

// `skiff run`: starts a cluster, runs the command with KUBECONFIG set, and returns the command's exit status as a
// shell would. Signals are passed on, and the cluster lasts until the command has ended.
int RunWithCluster(Options options, std::vector<std::string> command);

}  // namespace skiff
