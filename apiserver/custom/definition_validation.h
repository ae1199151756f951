#pragma once

#include <vector>

#include "api/json.h"
#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

// Every mistake in the definition that the change would store.
std::vector<Cause> ValidateDefinition(const Change& change);

}  // namespace skiff::apiserver
