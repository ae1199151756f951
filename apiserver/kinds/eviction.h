#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// The answer to a creation that leaves no object behind, such as a binding or an eviction.
client::Response CreatedStatus(const Registry& registry);

// Serves pods/eviction: a deletion that a PodDisruptionBudget can refuse, with kTooManyRequests.
Handler EvictionHandler(Registry& registry);

}  // namespace skiff::apiserver
