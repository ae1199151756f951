#pragma once

#include <string>
#include <vector>

#include "apiserver/registry/registry.h"
#include "skiff/options.h"

// What the options of a control plane mean for its API server.
namespace skiff {

// Fails on a name that Kubernetes does not know.
Result<std::vector<std::string>> DisabledPluginsFor(const Options& options);

// Creates whichever of the cluster's own objects are missing.
Result<> BootstrapFor(const Options& options, apiserver::Registry& registry);

}  // namespace skiff
