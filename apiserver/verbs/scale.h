#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// The canonical bytes of the object's Scale.
Result<std::string> ScaleViewOf(const Kind& kind, const api::Message& object);

// The scale subresource: a view of an object's replicas that is the same for every kind.
Result<client::Response> ServeScale(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
