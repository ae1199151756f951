#pragma once

#include <string>

#include "controllers/endpoints/slice_plan.h"
#include "proto/core/v1/service.pb.h"

// The endpoints of the Service that stands for the API server.
namespace skiff::controllers {

// Of that Service, its Endpoints and its one EndpointSlice.
inline constexpr char kApiServerServicePath[] = "default/kubernetes";

core::v1::Endpoints ApiServerEndpoints(const std::string& ip, int port);
WantedSlices ApiServerSlice(const std::string& ip, int port);

}  // namespace skiff::controllers
