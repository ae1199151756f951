#include "containers/services/routes.h"

#include <algorithm>

#include "containers/engine/runtime.h"
#include "kubelet/pod_phase.h"

namespace skiff::containers {
namespace {

std::chrono::seconds AffinityOf(const core::v1::ServiceSpec& spec) {
  if (spec.session_affinity() != "ClientIP") return {};
  return std::chrono::seconds(spec.session_affinity_config().client_ip().timeout_seconds());
}

}  // namespace

bool IsForwarded(std::string_view protocol) { return protocol == "TCP" || protocol == "UDP"; }

std::vector<PortRoute> RoutesOf(const core::v1::Service& service, const SliceList& slices) {
  using enum PortRoute::Kind;
  const core::v1::ServiceSpec& spec = service.spec();
  std::vector<PortRoute> routes;
  for (const core::v1::ServicePort& port : spec.ports()) {
    if (!IsForwarded(port.protocol()) || !HasClusterIp(service)) continue;
    const std::vector<Backend> backends = BackendsOf(service, port, slices);
    const auto add = [&](PortRoute::Kind kind, const std::string& address, int number) {
      // A pod on the host's network listens there itself, and the proxy would only be talking to itself.
      const auto is_there = [&](const Backend& backend) {
        return backend.address == address && backend.port == number;
      };
      if (std::ranges::any_of(backends, is_there)) return;
      routes.push_back({kind, port.protocol(), address, number, backends, AffinityOf(spec)});
    };
    add(kClusterIp, spec.cluster_ip(), port.port());
    if (port.node_port() != 0) add(kNodePort, kNodeAddress, port.node_port());
    if (spec.type() == "LoadBalancer" && port.port() != port.node_port()) add(kLoadBalancer, kNodeAddress, port.port());
  }
  return routes;
}

std::vector<PortRoute> RoutesOf(const core::v1::Pod& pod) {
  std::vector<PortRoute> routes;
  const std::string& pod_ip = pod.status().pod_ip();
  if (pod.spec().host_network() || pod_ip.empty() || kubelet::IsTerminal(pod.status())) return routes;
  for (const auto* containers : {&pod.spec().init_containers(), &pod.spec().containers()}) {
    for (const core::v1::Container& container : *containers) {
      for (const core::v1::ContainerPort& port : container.ports()) {
        if (port.host_port() == 0 || !IsForwarded(port.protocol())) continue;
        routes.push_back({PortRoute::Kind::kHostPort,
                          port.protocol(),
                          IsLoopback(port.host_ip()) ? port.host_ip() : kNodeAddress,
                          port.host_port(),
                          {{pod_ip, port.container_port(), pod.metadata().uid()}}});
      }
    }
  }
  return routes;
}

}  // namespace skiff::containers
