#pragma once

#include <string_view>

#include "apiserver/registry/registry.h"
#include "net/http/url.h"
#include "net/stream.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

// From a Service to an address that may be dialled. The simulation's addresses are made up, and may be someone else's.
namespace skiff::apiserver {

struct ResolvedService {
  bool simulated = false;  // It has ready pods and all of them are simulated, so there is no URL.
  net::Url url;
};

// Its external name, a ready address in its EndpointSlices, or a ready pod that runs in containers.
// kServiceUnavailable if nothing behind it is ready.
Result<ResolvedService> ResolveService(const Registry& registry,
                                       const admissionregistration::v1::ServiceReference& reference);

// Whether the host is the address of a simulated pod, node or load balancer.
bool IsSimulatedAddress(const Registry& registry, std::string_view host);

// The sockets with which to dial a host. They are the node's whenever a pod in containers has that address, and a
// client may keep them while pods come and go. The registry must outlive them.
net::SocketSource SocketsToward(const Registry& registry, std::string_view host);

}  // namespace skiff::apiserver
