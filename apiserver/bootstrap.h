#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Creates whichever are missing of the objects that every cluster has: its namespaces with their ServiceAccounts,
// the default roles, and the Service that stands for the API itself. On a fiber, they share one sync.
Result<> Bootstrap(Registry& registry, std::string_view service_cluster_ip_range);

}  // namespace skiff::apiserver
