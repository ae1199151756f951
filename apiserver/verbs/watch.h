#pragma once

#include <memory>

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// With a null kind, watches every stored object.
Result<std::unique_ptr<client::Watch>> OpenWatch(Registry& registry, const client::Request& request, KindPtr kind);

}  // namespace skiff::apiserver
