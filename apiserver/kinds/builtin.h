#pragma once

#include <memory>
#include <string>

#include "api/resource.h"
#include "apiserver/registry/strategy.h"

// Kubernetes' rules for the built-in kinds.
namespace skiff::apiserver {

struct KindOptions {
  std::string service_cluster_ip_range;  // An IPv4 CIDR. Empty means 10.96.0.0/12.
};

// Never null: a kind with nothing particular gets a strategy that validates its metadata.
std::shared_ptr<const Strategy> StrategyFor(const api::Resource& resource, const KindOptions& options);

// Binding, eviction and the other subresources of pods and namespaces that have rules of their own.
void InstallKindHandlers(Registry& registry);

}  // namespace skiff::apiserver
