#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "controllers/endpoints/backend.h"
#include "controllers/endpoints/slice_plan.h"
#include "proto/core/v1/pod.pb.h"

// The EndpointSlices of a Service that has a selector.
namespace skiff::controllers {

inline constexpr char kPodSliceManager[] = "endpointslice-controller.k8s.io";

// Whether the slice lists a Service's pods, rather than what a user wrote.
bool IsManagedSlice(const discovery::v1::EndpointSlice& slice);

// A node's zone, which may be empty. Nothing if there is no such node.
using ZoneOfNode = std::function<std::optional<std::string_view>(std::string_view node_name)>;

WantedSlices SlicesForBackends(const core::v1::Service& service, std::span<const ServiceBackend> backends,
                               const ZoneOfNode& zone_of);

// Without a cluster at hand: a slice for each set of ports among those of the pods that the Service selects.
std::vector<discovery::v1::EndpointSlice> DesiredSlices(const core::v1::Service& service,
                                                        std::span<const core::v1::Pod> pods);

}  // namespace skiff::controllers
