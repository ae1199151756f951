#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::containers {

using ServiceList = std::vector<std::shared_ptr<const core::v1::Service>>;
using SliceList = std::vector<std::shared_ptr<const discovery::v1::EndpointSlice>>;

// Whether the Service has an address of its own: it is neither headless nor an ExternalName.
bool HasClusterIp(const core::v1::Service& service);
// Whether it is `kubernetes`, in the namespace `default`.
bool IsApiServerService(const core::v1::Service& service);
bool IsLoopback(std::string_view address);

// The IPv4 slices that name the Service, whoever wrote them.
SliceList SlicesOf(const core::v1::Service& service, const SliceList& slices);
bool IsEndpointReady(const discovery::v1::Endpoint& endpoint);

struct Backend {
  std::string address;
  int port = 0;
  std::string pod_uid;  // Empty if a user wrote the slice.

  bool operator==(const Backend&) const = default;
};

// Where connections to a port may go: to the ready endpoints, or failing any, to those that still serve as they end.
std::vector<Backend> BackendsOf(const core::v1::Service& service, const core::v1::ServicePort& port,
                                const SliceList& slices);

}  // namespace skiff::containers
