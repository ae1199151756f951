#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "containers/services/endpoints.h"
#include "proto/core/v1/pod.pb.h"

// What kube-proxy, a load balancer and the portmap plugin would each set up, as a list of ports and where they lead.
namespace skiff::containers {

struct PortRoute {
  // In the order in which they come by a port of the host that several want.
  enum class Kind { kClusterIp, kNodePort, kHostPort, kLoadBalancer };

  Kind kind = Kind::kClusterIp;
  std::string protocol;  // TCP or UDP.
  std::string address;
  int port = 0;
  std::vector<Backend> backends;
  std::chrono::seconds affinity{};
};

// `slices` are the Service's own.
std::vector<PortRoute> RoutesOf(const core::v1::Service& service, const SliceList& slices);
// For its hostPorts, while it has an address.
std::vector<PortRoute> RoutesOf(const core::v1::Pod& pod);

bool IsForwarded(std::string_view protocol);

}  // namespace skiff::containers
