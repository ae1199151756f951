#pragma once

#include "controllers/namespaces/contents.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {

// Empties a namespace that is being deleted, says what remains meanwhile, and at last lets it go. Pods go before all
// else, so that none outlives a policy or a secret that it runs under.
Plan PlanNamespaceDeletion(const core::v1::Namespace& doomed, const NamespaceContents& contents, Time now);

}  // namespace skiff::controllers
