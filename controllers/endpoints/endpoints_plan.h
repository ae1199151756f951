#pragma once

#include <span>
#include <vector>

#include "controllers/endpoints/backend.h"
#include "controllers/runner/plan.h"

// A Service's Endpoints, the older form of its EndpointSlices.
namespace skiff::controllers {

inline constexpr int kMaxEndpointsAddresses = 1000;

// Past the limit, addresses that are not ready are left out first, and an annotation says so.
core::v1::Endpoints EndpointsForBackends(const core::v1::Service& service, std::span<const ServiceBackend> backends);

// Whether the Endpoints came from that function, rather than from a user.
bool IsManagedEndpoints(const Object& endpoints);

// `stored` is null if there are none.
std::vector<Action> PlanEndpoints(core::v1::Endpoints wanted, const Object* stored);

}  // namespace skiff::controllers
