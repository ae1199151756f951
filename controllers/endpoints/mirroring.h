#pragma once

#include "controllers/endpoints/slice_plan.h"
#include "proto/core/v1/service.pb.h"

// The EndpointSlices of a Service without a selector, which copy its Endpoints.
namespace skiff::controllers {

inline constexpr char kMirroredSliceManager[] = "endpointslicemirroring-controller.k8s.io";
inline constexpr char kSkipMirrorLabel[] = "endpointslice.kubernetes.io/skip-mirror";

// None if the Endpoints opt out, or are the lock of a leader election.
WantedSlices MirroredSlices(const core::v1::Endpoints& endpoints);

// The same addresses, with a group for each address type and set of ports.
std::vector<discovery::v1::EndpointSlice> SliceGroupsOf(const core::v1::Endpoints& endpoints);

}  // namespace skiff::controllers
