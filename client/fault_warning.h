#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/resource.h"
#include "proto/control.pb.h"

namespace skiff::client {

// For a fault whose resource is none of those served. That may be a slip, or a kind that is yet to be defined.
std::optional<std::string> UnservedResourceWarning(const v1::Fault& fault, const std::vector<api::Resource>& served);

}  // namespace skiff::client
