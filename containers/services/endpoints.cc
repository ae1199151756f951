#include "containers/services/endpoints.h"

#include "api/object.h"
#include "controllers/endpoints/pod_slices.h"

namespace skiff::containers {

bool HasClusterIp(const core::v1::Service& service) {
  return !service.spec().cluster_ip().empty() && service.spec().cluster_ip() != "None";
}

bool IsApiServerService(const core::v1::Service& service) {
  return service.metadata().namespace_() == "default" && service.metadata().name() == "kubernetes";
}

bool IsLoopback(std::string_view address) { return address.starts_with("127."); }

SliceList SlicesOf(const core::v1::Service& service, const SliceList& slices) {
  SliceList own;
  for (const auto& slice : slices) {
    if (slice->metadata().namespace_() == service.metadata().namespace_() && slice->address_type() == "IPv4" &&
        api::ValueOf(slice->metadata().labels(), controllers::kServiceNameLabel) == service.metadata().name()) {
      own.push_back(slice);
    }
  }
  return own;
}

bool IsEndpointReady(const discovery::v1::Endpoint& endpoint) {
  return !endpoint.addresses().empty() && (!endpoint.conditions().has_ready() || endpoint.conditions().ready());
}

std::vector<Backend> BackendsOf(const core::v1::Service& service, const core::v1::ServicePort& port,
                                const SliceList& slices) {
  std::vector<Backend> ready;
  std::vector<Backend> ending;
  for (const auto& slice : SlicesOf(service, slices)) {
    for (const discovery::v1::EndpointPort& target : slice->ports()) {
      if (target.name() != port.name()) continue;
      for (const discovery::v1::Endpoint& endpoint : slice->endpoints()) {
        if (endpoint.addresses().empty()) continue;
        const Backend backend{endpoint.addresses(0), target.port(),
                              controllers::IsManagedSlice(*slice) ? endpoint.target_ref().uid() : ""};
        if (IsEndpointReady(endpoint)) ready.push_back(backend);
        if (endpoint.conditions().serving() && endpoint.conditions().terminating()) ending.push_back(backend);
      }
    }
  }
  return ready.empty() ? ending : ready;
}

}  // namespace skiff::containers
