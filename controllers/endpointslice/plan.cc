#include "controllers/endpointslice/plan.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "api/conditions.h"
#include "api/selector/selector.h"
#include "base/text.h"

namespace skiff::controllers {
namespace {

using discovery::v1::EndpointSlice;

constexpr char kManagedByLabel[] = "endpointslice.kubernetes.io/managed-by";
constexpr char kSliceManager[] = "endpointslice-controller.k8s.io";

bool CanBeEndpoint(const core::v1::Pod& pod) {
  return !pod.status().pod_ip().empty() && pod.status().phase() != "Succeeded" && pod.status().phase() != "Failed";
}

// Zero for a name that no container of the pod declares.
int TargetPortOn(const core::v1::Pod& pod, const meta::v1::IntOrString& target) {
  if (target.type() == 0) return target.int_val();
  for (const auto* containers : {&pod.spec().containers(), &pod.spec().init_containers()}) {
    for (const core::v1::Container& container : *containers) {
      for (const core::v1::ContainerPort& port : container.ports()) {
        if (port.name() == target.str_val()) return port.container_port();
      }
    }
  }
  return 0;
}

// A slice with no endpoints yet. Its name follows from its ports, so a stale view cannot make it twice.
EndpointSlice SliceForPortsOf(const core::v1::Service& service, const core::v1::Pod& pod) {
  EndpointSlice slice;
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    const int number = TargetPortOn(pod, port.target_port());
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
  const std::string& cluster_ip = service.spec().cluster_ip();
  if (cluster_ip.empty() || cluster_ip == "None") labels["service.kubernetes.io/headless"] = "";
  *metadata.add_owner_references() = ControlledBy(service);
  return slice;
}

discovery::v1::Endpoint EndpointOf(const core::v1::Service& service, const core::v1::Pod& pod) {
  const bool ready = api::Holds(pod.status().conditions(), "Ready");
  const bool terminating = pod.metadata().has_deletion_timestamp();
  discovery::v1::Endpoint endpoint;
  endpoint.add_addresses(pod.status().pod_ip());
  endpoint.mutable_conditions()->set_ready(service.spec().publish_not_ready_addresses() || (ready && !terminating));
  endpoint.mutable_conditions()->set_serving(ready);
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

std::string DescribeEndpoints(const EndpointSlice& slice) {
  const auto ready =
      std::count_if(slice.endpoints().begin(), slice.endpoints().end(),
                    [](const discovery::v1::Endpoint& endpoint) { return endpoint.conditions().ready(); });
  return fmt::format("the Service selects {} with these ports, {} ready", Count(slice.endpoints_size(), "pod"), ready);
}

}  // namespace

std::vector<EndpointSlice> DesiredSlices(const core::v1::Service& service, std::span<const core::v1::Pod> pods) {
  if (service.spec().selector().empty() || service.spec().type() == "ExternalName") return {};
  const api::LabelSelector selector = api::LabelSelector::Equalities(service.spec().selector());
  std::map<std::string, EndpointSlice> by_name;
  for (const core::v1::Pod& pod : pods) {
    if (pod.metadata().namespace_() != service.metadata().namespace_() || !CanBeEndpoint(pod) ||
        !selector.Matches(pod.metadata().labels())) {
      continue;
    }
    const EndpointSlice empty = SliceForPortsOf(service, pod);
    *by_name.try_emplace(empty.metadata().name(), empty).first->second.add_endpoints() = EndpointOf(service, pod);
  }
  std::vector<EndpointSlice> slices;
  for (auto& [name, slice] : by_name) slices.push_back(std::move(slice));
  if (slices.empty()) slices.push_back(SliceForPortsOf(service, {}));
  return slices;
}

bool IsManagedSlice(const EndpointSlice& slice) {
  return api::ValueOf(slice.metadata().labels(), kManagedByLabel) == kSliceManager;
}

std::string_view ServiceNameOfSlice(std::string_view slice_name) { return slice_name.substr(0, slice_name.rfind('-')); }

Plan PlanEndpointSlices(const core::v1::Service* service, std::span<const core::v1::Pod> pods,
                        std::span<const EndpointSlice> slices) {
  std::map<std::string_view, const EndpointSlice*> unwanted;
  for (const EndpointSlice& slice : slices) unwanted[slice.metadata().name()] = &slice;
  const bool exists = service != nullptr && !service->metadata().has_deletion_timestamp();
  std::vector<Action> writes;
  for (EndpointSlice& desired : exists ? DesiredSlices(*service, pods) : std::vector<EndpointSlice>()) {
    const auto stored = unwanted.extract(desired.metadata().name());
    if (stored.empty()) {
      writes.push_back(Create(desired, DescribeEndpoints(desired)));
      continue;
    }
    meta::v1::ObjectMeta metadata = stored.mapped()->metadata();
    *metadata.mutable_labels() = desired.metadata().labels();
    *desired.mutable_metadata() = std::move(metadata);
    if (api::Encode(desired) != api::Encode(*stored.mapped()))
      writes.push_back(Update(desired, DescribeEndpoints(desired)));
  }
  for (const auto& [name, slice] : unwanted) {
    if (!IsManagedSlice(*slice) || slice->metadata().has_deletion_timestamp()) continue;
    writes.push_back(Delete(*slice, exists ? "the Service selects no pod with these ports" : "its Service is gone"));
  }
  Plan plan;
  plan.Then(std::move(writes));
  return plan;
}

}  // namespace skiff::controllers
