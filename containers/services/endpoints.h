#pragma once

#include <memory>
#include <string>
#include <vector>

#include "containers/pod/environment.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::containers {

using PodList = std::vector<std::shared_ptr<const core::v1::Pod>>;
using SliceList = std::vector<std::shared_ptr<const discovery::v1::EndpointSlice>>;

// The slices that a Service with a selector should have: one for each set of ports that its pods give.
std::vector<discovery::v1::EndpointSlice> DesiredSlices(const core::v1::Service& service, const PodList& pods);

// Whether the slice is the node's to write, rather than a user's.
bool IsManagedSlice(const discovery::v1::EndpointSlice& slice);
// The IPv4 slices that name the Service, whoever wrote them.
SliceList SlicesOf(const core::v1::Service& service, const SliceList& slices);
bool IsEndpointReady(const discovery::v1::Endpoint& endpoint);

struct Backend {
  std::string address;
  int port = 0;
  std::string pod_uid;  // Empty if a user wrote the slice.
};

// Where connections to a port may go: to the ready endpoints, or failing any, to those that still serve as they end.
std::vector<Backend> BackendsOf(const core::v1::Service& service, const core::v1::ServicePort& port,
                                const SliceList& slices);

}  // namespace skiff::containers
