#pragma once

#include <string_view>
#include <vector>

#include "api/json.h"
#include "base/result.h"

namespace skiff::api {

// The values at a path in Kubernetes' dialect of JSONPath, without its braces: members (".spec.size",
// ".metadata.labels.example\.com/tier", "['name']"), ".*", "..name", indexes and slices ("[0]", "[-1]", "[1:3]", "[*]")
// and filters ("[?(@.type==\"Ready\")]"). kBadRequest for anything else.
Result<std::vector<const Json*>> SelectJsonPath(const Json& root, std::string_view path);

}  // namespace skiff::api
