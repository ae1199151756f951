#pragma once

#include <string_view>

#include "api/json.h"
#include "api/resource.h"
#include "base/clock.h"

// What `kubectl get` prints: Kubernetes' columns for each kind.
namespace skiff::api {

// A Table's columnDefinitions.
JsonArray TableColumns(const Resource& resource);
// One cell for each column.
JsonArray TableCells(const Resource& resource, std::string_view object, Time now);

// As in the AGE column: "45s", "3m12s", "2d".
std::string HumanDuration(Duration age);

}  // namespace skiff::api
