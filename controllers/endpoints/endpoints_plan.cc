#include "controllers/endpoints/endpoints_plan.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace skiff::controllers {
namespace {

constexpr char kEndpointsManagedByLabel[] = "endpoints.kubernetes.io/managed-by";
constexpr char kEndpointsManager[] = "endpoint-controller";
constexpr char kOverCapacityAnnotation[] = "endpoints.kubernetes.io/over-capacity";

using BackendList = std::vector<const ServiceBackend*>;
using SubsetPorts = std::vector<core::v1::EndpointPort>;

// Ports that the same pods serve share a subset.
std::vector<std::pair<BackendList, SubsetPorts>> PackSubsets(const core::v1::Service& service, const BackendList& all) {
  std::vector<std::pair<BackendList, SubsetPorts>> subsets;
  if (service.spec().ports().empty() && !all.empty()) subsets.emplace_back(all, SubsetPorts());
  for (int i = 0; i < service.spec().ports_size(); ++i) {
    std::map<int32_t, BackendList> by_number;
    for (const ServiceBackend* backend : all) by_number[backend->ports[i]].push_back(backend);
    by_number.erase(0);
    for (auto& [number, backends] : by_number) {
      auto subset = std::ranges::find(subsets, backends, &std::pair<BackendList, SubsetPorts>::first);
      if (subset == subsets.end()) subset = subsets.emplace(subset, std::move(backends), SubsetPorts());
      const core::v1::ServicePort& source = service.spec().ports(i);
      core::v1::EndpointPort& port = subset->second.emplace_back();
      port.set_name(source.name());
      port.set_port(number);
      port.set_protocol(source.protocol());
      if (source.has_app_protocol()) port.set_app_protocol(source.app_protocol());
    }
  }
  return subsets;
}

core::v1::EndpointAddress EndpointAddressOf(const ServiceBackend& backend) {
  core::v1::EndpointAddress address;
  address.set_ip(std::string(backend.ip));
  address.set_hostname(std::string(backend.hostname));
  if (!backend.node_name.empty()) address.set_node_name(std::string(backend.node_name));
  *address.mutable_target_ref() = backend.Reference();
  return address;
}

std::string DescribeEndpoints(const core::v1::Endpoints& endpoints) {
  int ready = 0;
  int unready = 0;
  for (const core::v1::EndpointSubset& subset : endpoints.subsets()) {
    ready += subset.addresses_size();
    unready += subset.not_ready_addresses_size();
  }
  return fmt::format("the Service has {}, {} ready", Count(ready + unready, "endpoint"), ready);
}

}  // namespace

core::v1::Endpoints EndpointsForBackends(const core::v1::Service& service, std::span<const ServiceBackend> backends) {
  core::v1::Endpoints endpoints;
  meta::v1::ObjectMeta& metadata = *endpoints.mutable_metadata();
  metadata.set_namespace_(service.metadata().namespace_());
  metadata.set_name(service.metadata().name());
  *metadata.mutable_labels() = InheritedLabels(service);
  (*metadata.mutable_labels())[kEndpointsManagedByLabel] = kEndpointsManager;

  const bool publishes_all = service.spec().publish_not_ready_addresses();
  const auto is_ready = [&](const ServiceBackend* backend) { return publishes_all || backend->pod->pod.ready; };
  BackendList listed;
  for (const ServiceBackend& backend : backends) {
    if (publishes_all || !backend.pod->terminating) listed.push_back(&backend);
  }
  if (listed.size() > kMaxEndpointsAddresses) {
    std::stable_partition(listed.begin(), listed.end(), is_ready);
    listed.resize(kMaxEndpointsAddresses);
    (*metadata.mutable_annotations())[kOverCapacityAnnotation] = "truncated";
  }
  std::ranges::sort(listed, {},
                    [](const ServiceBackend* backend) { return std::pair(backend->ip, backend->pod->uid); });

  for (const auto& [members, ports] : PackSubsets(service, listed)) {
    core::v1::EndpointSubset& subset = *endpoints.add_subsets();
    subset.mutable_ports()->Assign(ports.begin(), ports.end());
    for (const ServiceBackend* backend : members)
      *(is_ready(backend) ? subset.add_addresses() : subset.add_not_ready_addresses()) = EndpointAddressOf(*backend);
  }
  return endpoints;
}

bool IsManagedEndpoints(const Object& endpoints) {
  return endpoints.meta().Label(kEndpointsManagedByLabel) == kEndpointsManager;
}

std::vector<Action> PlanEndpoints(core::v1::Endpoints wanted, const Object* stored) {
  if (stored == nullptr) return {Create(wanted, DescribeEndpoints(wanted))};
  const std::string before = api::WithoutManagedFields(*stored->bytes);
  meta::v1::ObjectMeta metadata = api::MetaView(before).Decode();
  *metadata.mutable_labels() = wanted.metadata().labels();
  metadata.mutable_annotations()->erase(kOverCapacityAnnotation);
  for (const auto& [key, value] : wanted.metadata().annotations()) (*metadata.mutable_annotations())[key] = value;
  *wanted.mutable_metadata() = std::move(metadata);
  if (api::Encode(wanted) == before) return {};
  return {Update(wanted, DescribeEndpoints(wanted))};
}

}  // namespace skiff::controllers
