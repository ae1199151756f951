#include "containers/services/endpoints.h"

#include <map>
#include <utility>

#include "api/conditions.h"
#include "api/object.h"
#include "api/selector/selector.h"
#include "base/text.h"
#include "kubelet/pod_phase.h"

namespace skiff::containers {
namespace {

constexpr char kServiceNameLabel[] = "kubernetes.io/service-name";
constexpr char kManagedByLabel[] = "endpointslice.kubernetes.io/managed-by";
constexpr char kSliceManager[] = "endpointslice-controller.k8s.io";

// A slice with no endpoints yet. Its name follows from its ports, so a stale view cannot make it twice.
discovery::v1::EndpointSlice SliceForPortsOf(const core::v1::Service& service, const core::v1::Pod& pod) {
  discovery::v1::EndpointSlice slice;
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    int number = port.target_port().int_val();
    for (const auto* containers : {&pod.spec().containers(), &pod.spec().init_containers()}) {
      for (const core::v1::Container& container : *containers) {
        if (number == 0) number = ResolvePort(container, port.target_port());
      }
    }
    if (number == 0) continue;
    discovery::v1::EndpointPort& added = *slice.add_ports();
    added.set_name(port.name());
    added.set_protocol(port.protocol());
    added.set_port(number);
    if (port.has_app_protocol()) added.set_app_protocol(port.app_protocol());
  }
  const meta::v1::ObjectMeta& owner = service.metadata();
  const uint64_t digest = Fingerprint(owner.uid() + slice.SerializeAsString());
  slice.set_address_type("IPv4");

  meta::v1::ObjectMeta& metadata = *slice.mutable_metadata();
  metadata.set_name(fmt::format("{}-{:08x}", owner.name(), static_cast<uint32_t>(digest ^ digest >> 32)));
  metadata.set_namespace_(owner.namespace_());
  api::StringMap& labels = *metadata.mutable_labels() = owner.labels();
  labels[kServiceNameLabel] = owner.name();
  labels[kManagedByLabel] = kSliceManager;
  if (!HasClusterIp(service)) labels["service.kubernetes.io/headless"] = "";
  meta::v1::OwnerReference& reference = *metadata.add_owner_references();
  reference.set_api_version("v1");
  reference.set_kind("Service");
  reference.set_name(owner.name());
  reference.set_uid(owner.uid());
  reference.set_controller(true);
  reference.set_block_owner_deletion(true);
  return slice;
}

discovery::v1::Endpoint EndpointOf(const core::v1::Service& service, const core::v1::Pod& pod) {
  const bool terminating = pod.metadata().has_deletion_timestamp();
  discovery::v1::Endpoint endpoint;
  endpoint.add_addresses(pod.status().pod_ip());
  endpoint.mutable_conditions()->set_ready(service.spec().publish_not_ready_addresses() ||
                                           (api::Holds(pod.status().conditions(), "Ready") && !terminating));
  endpoint.mutable_conditions()->set_serving(api::Holds(pod.status().conditions(), "Ready"));
  endpoint.mutable_conditions()->set_terminating(terminating);
  endpoint.set_node_name(pod.spec().node_name());
  if (!pod.spec().hostname().empty() && pod.spec().subdomain() == service.metadata().name()) {
    endpoint.set_hostname(pod.spec().hostname());
  }
  core::v1::ObjectReference& target = *endpoint.mutable_target_ref();
  target.set_kind("Pod");
  target.set_namespace_(pod.metadata().namespace_());
  target.set_name(pod.metadata().name());
  target.set_uid(pod.metadata().uid());
  return endpoint;
}

}  // namespace

std::vector<discovery::v1::EndpointSlice> DesiredSlices(const core::v1::Service& service, const PodList& pods) {
  if (service.spec().selector().empty() || service.spec().type() == "ExternalName") return {};
  const api::LabelSelector selector = api::LabelSelector::Equalities(service.spec().selector());
  std::map<std::string, discovery::v1::EndpointSlice> by_name;
  for (const auto& pod : pods) {
    if (pod->metadata().namespace_() != service.metadata().namespace_() || pod->status().pod_ip().empty() ||
        kubelet::IsTerminal(pod->status()) || !selector.Matches(pod->metadata().labels())) {
      continue;
    }
    const discovery::v1::EndpointSlice empty = SliceForPortsOf(service, *pod);
    *by_name.try_emplace(empty.metadata().name(), empty).first->second.add_endpoints() = EndpointOf(service, *pod);
  }
  std::vector<discovery::v1::EndpointSlice> slices;
  for (auto& [name, slice] : by_name) slices.push_back(std::move(slice));
  if (slices.empty()) slices.push_back(SliceForPortsOf(service, {}));
  return slices;
}

bool IsManagedSlice(const discovery::v1::EndpointSlice& slice) {
  return api::ValueOf(slice.metadata().labels(), kManagedByLabel) == kSliceManager;
}

SliceList SlicesOf(const core::v1::Service& service, const SliceList& slices) {
  SliceList own;
  for (const auto& slice : slices) {
    if (slice->metadata().namespace_() == service.metadata().namespace_() && slice->address_type() == "IPv4" &&
        api::ValueOf(slice->metadata().labels(), kServiceNameLabel) == service.metadata().name()) {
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
                              IsManagedSlice(*slice) ? endpoint.target_ref().uid() : ""};
        if (IsEndpointReady(endpoint)) ready.push_back(backend);
        if (endpoint.conditions().serving() && endpoint.conditions().terminating()) ending.push_back(backend);
      }
    }
  }
  return ready.empty() ? ending : ready;
}

}  // namespace skiff::containers
