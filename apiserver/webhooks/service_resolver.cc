#include "apiserver/webhooks/service_resolver.h"

#include <sys/socket.h>

#include <algorithm>
#include <optional>

#include "api/codec.h"
#include "api/conditions.h"
#include "api/sim/nodes.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/verbs/selection.h"
#include "client/node_agent.h"
#include "net/address.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::apiserver {
namespace {

// Real hosts have addresses in the first range too. The second, of nodes and load balancers, is for benchmarks only.
constexpr std::string_view kSimulatedPodRange = "10.128.0.0/9";
constexpr std::string_view kSimulatedHostRange = "198.18.0.0/15";

bool IsAddressIn(std::string_view cidr, std::string_view host) {
  const Ipv4Range range = *Ipv4Range::Parse(cidr);
  const std::optional<uint32_t> address = ParseIpv4(host);
  return address && *address >= range.first && *address <= range.last;
}

bool RunsContainers(const Registry& registry) { return registry.options().node_agent != nullptr; }

bool IsSimulatedPod(const Registry& registry, const core::v1::Pod& pod) {
  if (RunsContainers(registry)) return false;
  const Bytes node = registry.Read(api::ResourceOf<core::v1::Node>(), "", pod.spec().node_name());
  if (node) return api::IsSimulatedNode(api::MetaView(*node).Decode());
  return IsAddressIn(kSimulatedPodRange, pod.status().pod_ip());
}

bool IsServingPod(const core::v1::Pod& pod) {
  return !pod.metadata().has_deletion_timestamp() && api::Holds(pod.status().conditions(), "Ready") &&
         !pod.status().pod_ip().empty();
}

// 0 if the pod has no port of that name.
int TargetPortIn(const core::v1::Pod& pod, const meta::v1::IntOrString& target) {
  if (target.str_val().empty()) return target.int_val();
  for (const auto* containers : {&pod.spec().containers(), &pod.spec().init_containers()}) {
    for (const auto& container : *containers) {
      const auto port = std::ranges::find(container.ports(), target.str_val(), &core::v1::ContainerPort::name);
      if (port != container.ports().end()) return port->container_port();
    }
  }
  return 0;
}

// A slice may lag behind its pods, so for a simulated pod the pod itself says whether it is ready.
std::optional<ResolvedService> ResolveEndpoint(const Registry& registry, const discovery::v1::Endpoint& endpoint,
                                               int port) {
  if (endpoint.addresses().empty() || (endpoint.conditions().has_ready() && !endpoint.conditions().ready())) {
    return std::nullopt;
  }
  const std::string& address = endpoint.addresses(0);
  const core::v1::ObjectReference& target = endpoint.target_ref();
  if (!RunsContainers(registry) && api::TypeOf<core::v1::Pod>().kind == target.kind()) {
    const Bytes bytes = registry.Read(api::ResourceOf<core::v1::Pod>(), target.namespace_(), target.name());
    const auto pod = bytes ? api::Decode<core::v1::Pod>(*bytes) : core::v1::Pod();
    if (bytes && IsSimulatedPod(registry, pod)) {
      return IsServingPod(pod) ? std::optional(ResolvedService{.simulated = true}) : std::nullopt;
    }
    if (pod.status().pod_ip() != address && IsAddressIn(kSimulatedPodRange, address)) return std::nullopt;
  }
  if (IsSimulatedAddress(registry, address)) return ResolvedService{.simulated = true};
  return ResolvedService{.url = {"https", address, port}};
}

template <typename T>
std::vector<Bytes> ReadLabelled(const Registry& registry, std::string_view namespace_name,
                                const api::StringMap& labels) {
  return Selection::Of(api::ResourceOf<T>(), namespace_name, api::LabelSelector::Equalities(labels), {})
      .Read(registry.store());
}

std::vector<Bytes> PodsAt(const Registry& registry, std::string_view ipv4) {
  const api::Resource& pods = api::ResourceOf<core::v1::Pod>();
  const auto with_address = api::FieldSelector::Parse(pods, fmt::format("status.podIP={}", ipv4));
  return Selection::Of(pods, "", {}, with_address.value()).Read(registry.store());
}

// A real endpoint comes before any simulated one.
std::optional<ResolvedService> ResolveBySlices(const Registry& registry, const core::v1::Service& service,
                                               const core::v1::ServicePort& port) {
  using discovery::v1::EndpointSlice;
  std::optional<ResolvedService> simulated;
  api::StringMap labels;
  labels["kubernetes.io/service-name"] = service.metadata().name();
  for (const Bytes& bytes : ReadLabelled<EndpointSlice>(registry, service.metadata().namespace_(), labels)) {
    const auto slice = api::Decode<EndpointSlice>(*bytes);
    const auto named = std::ranges::find(slice.ports(), port.name(), &discovery::v1::EndpointPort::name);
    if (named == slice.ports().end()) continue;
    for (const auto& endpoint : slice.endpoints()) {
      std::optional<ResolvedService> resolved = ResolveEndpoint(registry, endpoint, named->port());
      if (resolved && !resolved->simulated) return resolved;
      if (resolved) simulated = std::move(resolved);
    }
  }
  return simulated;
}

// For the moment between a pod's turning ready and its slice's saying so, and for clusters that keep no slices.
std::optional<ResolvedService> ResolveByPods(const Registry& registry, const core::v1::Service& service,
                                             const core::v1::ServicePort& port) {
  if (service.spec().selector().empty()) return std::nullopt;
  std::optional<ResolvedService> simulated;
  for (const Bytes& bytes :
       ReadLabelled<core::v1::Pod>(registry, service.metadata().namespace_(), service.spec().selector())) {
    const auto pod = api::Decode<core::v1::Pod>(*bytes);
    const int number = TargetPortIn(pod, port.target_port());
    if (!IsServingPod(pod) || number == 0) continue;
    if (RunsContainers(registry)) return ResolvedService{.url = {"https", pod.status().pod_ip(), number}};
    if (!IsSimulatedPod(registry, pod)) return std::nullopt;  // Another node's pod is reached only through a slice.
    simulated = {.simulated = true};
  }
  return simulated;
}

}  // namespace

Result<ResolvedService> ResolveService(const Registry& registry,
                                       const admissionregistration::v1::ServiceReference& reference) {
  const Bytes bytes = registry.Read(api::ResourceOf<core::v1::Service>(), reference.namespace_(), reference.name());
  if (!bytes) return Fail(Reason::kServiceUnavailable, "service {:?} not found", reference.name());
  const auto service = api::Decode<core::v1::Service>(*bytes);
  const int number = reference.has_port() ? reference.port() : 443;
  if (service.spec().type() == "ExternalName") {
    return ResolvedService{.url = {"https", service.spec().external_name(), number}};
  }
  const auto port = std::ranges::find(service.spec().ports(), number, &core::v1::ServicePort::port);
  if (port == service.spec().ports().end()) {
    return Fail(Reason::kServiceUnavailable, "no service port {} found for service {:?}", number, reference.name());
  }
  if (const auto resolved = ResolveBySlices(registry, service, *port)) return *resolved;
  if (const auto resolved = ResolveByPods(registry, service, *port)) return *resolved;
  return Fail(Reason::kServiceUnavailable, "no endpoints available for service {:?}", reference.name());
}

bool IsSimulatedAddress(const Registry& registry, std::string_view host) {
  if (RunsContainers(registry)) return false;
  if (!IsAddressIn(kSimulatedPodRange, host)) return IsAddressIn(kSimulatedHostRange, host);
  return std::ranges::any_of(PodsAt(registry, host), [&](const Bytes& pod) {
    return IsSimulatedPod(registry, api::Decode<core::v1::Pod>(*pod));
  });
}

net::SocketSource SocketsToward(const Registry& registry, std::string_view host) {
  if (!RunsContainers(registry) || net::PackIpAddress(std::string(host)).size() != 4) return nullptr;
  return [&registry, address = std::string(host)](Deadline deadline) -> Result<int> {
    const auto has_own_network = [](const Bytes& pod) {
      return !api::Decode<core::v1::Pod>(*pod).spec().host_network();
    };
    const net::SocketSource pods = registry.options().node_agent->PodNetwork();
    if (pods && std::ranges::any_of(PodsAt(registry, address), has_own_network)) return pods(deadline);
    return socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  };
}

}  // namespace skiff::apiserver
