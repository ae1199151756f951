#pragma once

#include <vector>

#include "api/rollout/revisions.h"
#include "api/rollout/workloads.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// The workload's history as it stands in the store.
std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const apps::v1::Deployment& deployment);
std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const apps::v1::StatefulSet& set);
std::vector<api::Revision> StoredHistoryOf(const Registry& registry, const apps::v1::DaemonSet& set);

// The rollback subresource of a Deployment, StatefulSet or DaemonSet.
Result<client::Response> ServeRollback(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
