#pragma once

#include <string>
#include <vector>

#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::containers {

// One line for each field that this node cannot honour, with its path and what happens instead.
std::vector<std::string> UnsupportedFields(const core::v1::Pod& pod);
std::vector<std::string> UnsupportedFields(const core::v1::Service& service);

}  // namespace skiff::containers
