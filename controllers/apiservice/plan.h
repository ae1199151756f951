#pragma once

#include <functional>
#include <span>

#include "controllers/runner/plan.h"
#include "proto/apiregistration/v1/api_service.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::controllers {

// Keeps the condition Available: whether the Service, null if there is none, has a ready endpoint for the port,
// and whether the server there answers. `check_discovery` fails as api::kDiscoveryCheckSubresource does.
Plan PlanApiService(apiregistration::v1::APIService registration, const core::v1::Service* service,
                    std::span<const discovery::v1::EndpointSlice> slices, Time now,
                    const std::function<Result<>()>& check_discovery = {});

}  // namespace skiff::controllers
