#pragma once

#include <vector>

#include "api/rollout/revisions.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// The Deployment's history as it stands in the store.
std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const apps::v1::Deployment& deployment);

// The rollback subresource of a Deployment, in both its modes.
Result<client::Response> ServeRollback(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
