#pragma once

#include "apiserver/registry.h"

namespace skiff::apiserver {

// The rollback subresource of a Deployment, in both its modes.
Result<client::Response> ServeRollback(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
