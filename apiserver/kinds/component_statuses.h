#pragma once

#include <string>
#include <vector>

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Reports on the store, and on the controllers, by name, that run in this process. Nothing is probed.
Handler ComponentStatusHandler(const Registry& registry, const std::vector<std::string>& controllers);

}  // namespace skiff::apiserver
