#pragma once

#include "apiserver/admission/plugins.h"
#include "apiserver/auth/auth.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline std::shared_ptr<Authenticator> InstallAuth(
    Registry& registry, AuthOptions options) {
  const auto authorizer = std::make_shared<RbacAuthorizer>(registry);
  registry.AddAdmission(EscalationCheck(authorizer));
  registry.AddAdmission(RoleAggregation());
  registry.AddAdmission(DefaultServiceAccounts());
  return InstallAuth(registry, authorizer, std::move(options));
}

}  // namespace skiff::apiserver
