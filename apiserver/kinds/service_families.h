#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {

// Fills in a Service's clusterIPs, ipFamilies and ipFamilyPolicy for a cluster whose one family is IPv4, and returns
// what contradicts that or each other. As on Kubernetes, it comes before any allocation and any other check.
std::vector<Cause> ResolveIpFamilies(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec* old);

}  // namespace skiff::apiserver
