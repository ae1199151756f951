#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

bool IsMetricsResource(const api::Resource& resource);

// Serves metrics.k8s.io for pods and nodes: from the node agent if there is one, and else from the simulation.
void InstallMetricsApi(Registry& registry);

}  // namespace skiff::apiserver
