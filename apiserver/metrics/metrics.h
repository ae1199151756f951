#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Serves metrics.k8s.io for pods and nodes: from the node agent if there is one, and else from the simulation.
void InstallMetrics(Registry& registry);

}  // namespace skiff::apiserver
