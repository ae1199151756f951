#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "controllers/runner/plan.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::controllers {

inline constexpr char kServiceNameLabel[] = "kubernetes.io/service-name";

// Whether the slice is this controller's to write, rather than a user's.
bool IsManagedSlice(const discovery::v1::EndpointSlice& slice);

// The only Service that could want a slice of this name. Unlike a label, a name cannot be edited.
std::string_view ServiceNameOfSlice(std::string_view slice_name);

// The slices that a Service should have: one for each set of ports that the pods it selects give.
std::vector<discovery::v1::EndpointSlice> DesiredSlices(const core::v1::Service& service,
                                                        std::span<const core::v1::Pod> pods);

// `service` is null if there is none. `slices` are those that are named after it, whoever wrote them.
Plan PlanEndpointSlices(const core::v1::Service* service, std::span<const core::v1::Pod> pods,
                        std::span<const discovery::v1::EndpointSlice> slices);

}  // namespace skiff::controllers
