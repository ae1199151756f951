#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Serves deployments/rollback and, with the fixes on, guards the rollouts' bookkeeping. Call it before adding any
// admission that may alter a template, so that such a change is not taken for the client's.
void InstallRollouts(Registry& registry);

}  // namespace skiff::apiserver
