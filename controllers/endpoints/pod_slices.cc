#include "controllers/endpoints/pod_slices.h"

#include <deque>
#include <map>
#include <string>
#include <utility>

#include "api/selector/selector.h"
#include "base/text.h"

namespace skiff::controllers {
namespace {

discovery::v1::EndpointSlice SliceWithPorts(const core::v1::Service& service, std::span<const int32_t> numbers) {
  discovery::v1::EndpointSlice slice;
  slice.set_address_type("IPv4");
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == 0) continue;
    const core::v1::ServicePort& source = service.spec().ports(static_cast<int>(i));
    discovery::v1::EndpointPort& port = *slice.add_ports();
    port.set_name(source.name());
    port.set_protocol(source.protocol());
    port.set_port(numbers[i]);
    if (source.has_app_protocol()) port.set_app_protocol(source.app_protocol());
  }
  return slice;
}

void HintAtTopology(std::string_view traffic_distribution, discovery::v1::Endpoint& endpoint) {
  if (traffic_distribution.empty()) return;
  if (endpoint.has_zone()) endpoint.mutable_hints()->add_for_zones()->set_name(endpoint.zone());
  if (traffic_distribution == "PreferSameNode" && endpoint.has_node_name())
    endpoint.mutable_hints()->add_for_nodes()->set_name(endpoint.node_name());
}

discovery::v1::Endpoint SliceEndpointOf(const core::v1::ServiceSpec& service, const ServiceBackend& backend,
                                        std::string_view zone) {
  const Object& pod = *backend.pod;
  discovery::v1::Endpoint endpoint;
  endpoint.add_addresses(std::string(backend.ip));
  discovery::v1::EndpointConditions& conditions = *endpoint.mutable_conditions();
  conditions.set_ready(service.publish_not_ready_addresses() || (pod.pod.ready && !pod.terminating));
  conditions.set_serving(pod.pod.ready);
  conditions.set_terminating(pod.terminating);
  if (!backend.hostname.empty()) endpoint.set_hostname(std::string(backend.hostname));
  if (!backend.node_name.empty()) endpoint.set_node_name(std::string(backend.node_name));
  if (!zone.empty()) endpoint.set_zone(std::string(zone));
  *endpoint.mutable_target_ref() = backend.Reference();
  HintAtTopology(service.traffic_distribution(), endpoint);
  return endpoint;
}

}  // namespace

bool IsManagedSlice(const discovery::v1::EndpointSlice& slice) {
  return api::ValueOf(slice.metadata().labels(), kSliceManagedByLabel) == kPodSliceManager;
}

WantedSlices SlicesForBackends(const core::v1::Service& service, std::span<const ServiceBackend> backends,
                               const ZoneOfNode& zone_of) {
  WantedSlices wanted;
  wanted.metadata.set_namespace_(service.metadata().namespace_());
  wanted.metadata.set_generate_name(service.metadata().name() + "-");
  api::StringMap& labels = *wanted.metadata.mutable_labels() = InheritedLabels(service);
  labels[kServiceNameLabel] = service.metadata().name();
  labels[kSliceManagedByLabel] = kPodSliceManager;
  *wanted.metadata.add_owner_references() = ControlledBy(service);

  std::map<std::vector<int32_t>, discovery::v1::EndpointSlice> by_ports;
  for (const ServiceBackend& backend : backends) {
    const std::optional<std::string_view> zone = zone_of(backend.node_name);
    if (!zone && !service.spec().publish_not_ready_addresses()) continue;
    const auto [group, is_new] = by_ports.try_emplace(backend.ports);
    if (is_new) group->second = SliceWithPorts(service, backend.ports);
    *group->second.add_endpoints() = SliceEndpointOf(service.spec(), backend, zone.value_or(""));
  }
  for (auto& [ports, group] : by_ports) wanted.groups.push_back(std::move(group));
  // An empty slice tells "no endpoints" from "not looked at yet".
  if (wanted.groups.empty()) wanted.groups.push_back(SliceWithPorts(service, {}));
  return wanted;
}

std::vector<discovery::v1::EndpointSlice> DesiredSlices(const core::v1::Service& service,
                                                        std::span<const core::v1::Pod> pods) {
  if (!SelectsBackends(service)) return {};
  const api::LabelSelector selector = api::LabelSelector::Equalities(service.spec().selector());
  std::deque<Object> objects;
  std::vector<const Object*> selected;
  for (const core::v1::Pod& pod : pods) {
    if (pod.metadata().namespace_() == service.metadata().namespace_() && selector.Matches(pod.metadata().labels()))
      selected.push_back(&objects.emplace_back(api::ResourceOf<core::v1::Pod>(), Share(api::Encode(pod))));
  }
  WantedSlices wanted = SlicesForBackends(service, BackendsAmong(service, selected),
                                          [](std::string_view /*node_name*/) { return std::string_view(); });
  for (discovery::v1::EndpointSlice& slice : wanted.groups) {
    uint64_t digest = Fingerprint(service.metadata().uid());
    for (const discovery::v1::EndpointPort& port : slice.ports()) digest = digest * 31 + Fingerprint(api::Encode(port));
    *slice.mutable_metadata() = wanted.metadata;
    slice.mutable_metadata()->set_name(fmt::format("{}-{:08x}", service.metadata().name(), digest >> 32));
  }
  return std::move(wanted.groups);
}

}  // namespace skiff::controllers
