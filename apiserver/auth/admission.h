#pragma once

#include <memory>

#include "apiserver/auth/rbac_authorizer.h"

namespace skiff::apiserver {

// Nobody grants a right that they lack, unless they hold "escalate" on the role or "bind" on the role they bind.
std::shared_ptr<Admission> EscalationCheck(std::shared_ptr<RbacAuthorizer> authorizer);

// Writes into each aggregating ClusterRole the rules that it stands for, so that clients can read them.
std::shared_ptr<Admission> RoleAggregation();

// Keeps a ServiceAccount called "default" in every namespace.
std::shared_ptr<Admission> DefaultServiceAccounts();

}  // namespace skiff::apiserver
