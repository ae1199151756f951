#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Has every change go before the mutating and validating admission webhooks that are configured for it.
void InstallWebhooks(Registry& registry);

}  // namespace skiff::apiserver
