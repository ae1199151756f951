#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "containers/dns/transport.h"
#include "containers/dns/zone.h"

namespace skiff::containers {

// Answers queries: from the cluster's zone, or else by way of another server. All calls are made on one loop.
class DnsResolver {
 public:
  // Has another server answer a query. It may wait.
  using Upstream = std::function<Result<std::string>(std::string_view query, DnsTransport transport)>;

  DnsResolver(ClusterZone zone, Upstream upstream) : zone_(std::move(zone)), upstream_(std::move(upstream)) {}

  void SetZone(ClusterZone zone) { zone_ = std::move(zone); }

  // Empty if the bytes deserve no reply.
  std::string Answer(std::string_view query, DnsTransport transport);

 private:
  bool Knows(const std::string& name) const;
  DnsCode Resolve(std::string name, DnsType type, DnsMessage& reply);
  DnsCode ResolveUpstream(const std::string& name, DnsType type, DnsMessage& reply) const;
  void AddAddressesOfTargets(DnsMessage& reply) const;

  ClusterZone zone_;
  const Upstream upstream_;
  size_t turn_ = 0;
};

}  // namespace skiff::containers
