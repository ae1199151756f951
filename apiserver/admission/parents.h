#pragma once

#include <functional>
#include <string>

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Lets a creation commit only while the object at `key`, its namespace or its definition, is there, is not terminating,
// and is the one that the request first met. `refusal` gives the error for a parent that is missing, or else
// terminating. It may be called on any thread, while the change waits for the store.
Result<> RequireParent(Change& change, std::string key, std::function<Error(bool missing)> refusal);

}  // namespace skiff::apiserver
