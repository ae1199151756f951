#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Whether anything provisions for the StorageClass "standard". Where nothing does, a default class would only keep
// claims from the volumes that are made by hand.
enum class StandardStorageClass { kCreate, kOmit };

// Creates whichever are missing of the objects that every cluster has: its namespaces with their ServiceAccounts, the
// default roles, classes, flow schemas and ServiceCIDR, and the Service that stands for the API itself. The roles of
// controllers gain the rules that they lack. On a fiber, the writes share one sync.
Result<> Bootstrap(Registry& registry, std::string_view service_cluster_ip_range,
                   StandardStorageClass standard = StandardStorageClass::kCreate);

}  // namespace skiff::apiserver
