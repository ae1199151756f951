#pragma once

#include <string_view>

#include "apiserver/registry/strategy.h"

// A few of Kubernetes' checks tell an empty map from none. A message cannot, so these ask the text that was sent.
namespace skiff::apiserver {

// The path has dots between its members.
bool WasSentAsEmptyMap(const Change& change, std::string_view path);
// For a map that may not change, and that the stored object does not have: Kubernetes takes {} for a change.
Result<> ForbidEmptyMap(const Change& change, std::string_view path);

}  // namespace skiff::apiserver
