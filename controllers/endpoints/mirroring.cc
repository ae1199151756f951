#include "controllers/endpoints/mirroring.h"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "api/ip_address.h"
#include "base/text.h"
#include "controllers/endpoints/endpoints_plan.h"

namespace skiff::controllers {
namespace {

discovery::v1::EndpointSlice SliceForSubset(const core::v1::EndpointSubset& subset, std::string_view ip) {
  discovery::v1::EndpointSlice slice;
  slice.set_address_type(api::IsIpv6(ip) ? "IPv6" : "IPv4");
  for (const core::v1::EndpointPort& source : subset.ports()) {
    discovery::v1::EndpointPort& port = *slice.add_ports();
    port.set_name(source.name());
    port.set_protocol(source.protocol());
    port.set_port(source.port());
    if (source.has_app_protocol()) port.set_app_protocol(source.app_protocol());
  }
  return slice;
}

discovery::v1::Endpoint MirroredEndpoint(const core::v1::EndpointAddress& address, bool ready) {
  discovery::v1::Endpoint endpoint;
  // A slice takes IPv6 only in canonical form.
  const std::optional<api::IpAddress> ip = api::IpAddress::Parse(address.ip());
  endpoint.add_addresses(ip ? ip->Text() : address.ip());
  endpoint.mutable_conditions()->set_ready(ready);
  if (!address.hostname().empty()) endpoint.set_hostname(address.hostname());
  if (address.has_node_name()) endpoint.set_node_name(address.node_name());
  if (address.has_target_ref()) *endpoint.mutable_target_ref() = address.target_ref();
  return endpoint;
}

}  // namespace

WantedSlices MirroredSlices(const core::v1::Endpoints& endpoints) {
  const meta::v1::ObjectMeta& source = endpoints.metadata();
  if (api::ValueOf(source.labels(), kSkipMirrorLabel) == "true" ||
      source.annotations().contains("control-plane.alpha.kubernetes.io/leader")) {
    return {};
  }
  WantedSlices wanted{.groups = SliceGroupsOf(endpoints), .capacity = kMaxEndpointsAddresses, .sets_annotations = true};
  wanted.metadata.set_namespace_(source.namespace_());
  wanted.metadata.set_generate_name(source.name() + "-");
  api::StringMap& labels = *wanted.metadata.mutable_labels() = source.labels();
  labels[kServiceNameLabel] = source.name();
  labels[kSliceManagedByLabel] = kMirroredSliceManager;
  api::StringMap& annotations = *wanted.metadata.mutable_annotations() = source.annotations();
  annotations.erase("kubectl.kubernetes.io/last-applied-configuration");
  annotations.erase("endpoints.kubernetes.io/last-change-trigger-time");
  *wanted.metadata.add_owner_references() = ControlledBy(endpoints);
  return wanted;
}

std::vector<discovery::v1::EndpointSlice> SliceGroupsOf(const core::v1::Endpoints& endpoints) {
  std::map<std::string, discovery::v1::EndpointSlice> by_shape;
  for (const core::v1::EndpointSubset& subset : endpoints.subsets()) {
    int room = kMaxEndpointsAddresses;
    for (const bool ready : {true, false}) {
      for (const core::v1::EndpointAddress& address : ready ? subset.addresses() : subset.not_ready_addresses()) {
        if (--room < 0) break;
        const discovery::v1::EndpointSlice shape = SliceForSubset(subset, address.ip());
        *by_shape.try_emplace(api::Encode(shape), shape).first->second.add_endpoints() =
            MirroredEndpoint(address, ready);
      }
    }
  }
  std::vector<discovery::v1::EndpointSlice> groups;
  for (auto& [shape, group] : by_shape) groups.push_back(std::move(group));
  return groups;
}

}  // namespace skiff::controllers
