#pragma once

#include <string_view>

#include "api/json.h"
#include "proto/control.pb.h"

namespace skiff::client {

// A ClusterRole with the verbs that these requests used on each resource, and no others. It names no single objects,
// since the next run may have different ones.
api::Json LeastClusterRole(std::string_view name, const v1::Requests& requests);

}  // namespace skiff::client
