#pragma once

#include "apiserver/registry.h"

namespace skiff::apiserver {

// The scale subresource: a view of an object's replicas that is the same for every kind.
Result<client::Response> ServeScale(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
