#pragma once

#include "api/json.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Server-side apply. Creates the object if it is missing.
Result<client::Response> ApplyObject(Registry& registry, Call& call, const Kind& kind, const api::Json& configuration);

}  // namespace skiff::apiserver
