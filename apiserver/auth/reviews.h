#pragma once

#include <memory>

#include "apiserver/auth/credentials.h"
#include "apiserver/auth/rbac_authorizer.h"

namespace skiff::apiserver {

// Serves the resources that ask who someone is and what they may do, from the same objects that decide it.
void InstallReviews(Registry& registry, const std::shared_ptr<RbacAuthorizer>& authorizer,
                    const std::shared_ptr<Credentials>& credentials);

}  // namespace skiff::apiserver
