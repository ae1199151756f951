#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Refuses new objects in a namespace that is missing or going, and keeps the cluster's own namespaces.
void InstallNamespaceLifecycle(Registry& registry);

}  // namespace skiff::apiserver
