#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Removes the object, or only marks it while a finalizer or a grace period keeps it.
Result<client::Response> DeleteObject(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
