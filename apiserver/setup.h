#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

struct SetupOptions {
  std::string admin_token;
  std::string signing_key;
  std::string service_cluster_ip_range;
  std::vector<std::string> disabled_admission_plugins;  // By their names in Kubernetes.
  std::vector<std::string> controllers;                 // Those that run in this process.
};

// Gives a new registry every kind, subresource and admission plugin. The fronts authenticate with the result.
std::shared_ptr<Authenticator> SetUp(Registry& registry, const SetupOptions& options);

}  // namespace skiff::apiserver
