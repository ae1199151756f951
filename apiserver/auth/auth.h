#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "apiserver/auth/rbac_authorizer.h"

namespace skiff::apiserver {

struct AuthOptions {
  std::string admin_token;  // Names the user "admin", in system:masters. Empty for none.
  std::string signing_key;  // Of service-account tokens. Empty for none.
};

// Gives the registry RBAC, impersonation, service-account tokens and the reviews. The fronts authenticate with the
// result, which must not outlive the registry.
std::shared_ptr<Authenticator> InstallAuth(Registry& registry, const std::shared_ptr<RbacAuthorizer>& authorizer,
                                           AuthOptions options);

// The ClusterRoles and bindings that a new cluster starts with, as canonical bytes.
std::vector<std::pair<const api::Resource*, std::string>> DefaultAccessObjects();

}  // namespace skiff::apiserver
