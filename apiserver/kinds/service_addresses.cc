#include "apiserver/kinds/service_addresses.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "api/status.h"
#include "apiserver/registry/keys.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {
namespace {

constexpr uint32_t kFirstNodePort = 30000;
constexpr uint32_t kLastNodePort = 32767;

// The cluster IPs or the node ports, as one Service takes from them.
class NumberPool {
 public:
  NumberPool(ServiceAddress::Kind kind, uint32_t first, uint32_t last, const TakenAddresses& taken,
             std::string_view service_key)
      : kind_(kind), first_(first), last_(last), taken_(taken), service_key_(service_key) {}

  bool Covers(uint32_t number) const { return number >= first_ && number <= last_; }
  // False if it was taken already.
  bool Take(uint32_t number) {
    return !taken_.TakenByOther({kind_, number}, service_key_) && own_.insert(number).second;
  }

  void AppendOwn(std::vector<ServiceAddress>& addresses) const {
    for (const uint32_t number : own_) addresses.push_back({kind_, number});
  }

  // Leaves the lowest few to those who ask for them by number, for as long as it can.
  std::optional<uint32_t> TakeAny(Random& random) {
    if (first_ > last_) return std::nullopt;
    const uint64_t size = uint64_t{last_} - first_ + 1;
    const uint64_t reserved = std::min<uint64_t>(size / 16, 256);
    const uint64_t start = random.Below(size - reserved);
    for (uint64_t step = 0; step < size; ++step) {
      const uint64_t offset = step < size - reserved ? reserved + (start + step) % (size - reserved) : size - 1 - step;
      if (const auto number = static_cast<uint32_t>(first_ + offset); Take(number)) return number;
    }
    return std::nullopt;
  }

 private:
  const ServiceAddress::Kind kind_;
  const uint32_t first_;
  const uint32_t last_;
  const TakenAddresses& taken_;
  const std::string_view service_key_;
  std::unordered_set<uint32_t> own_;
};

// If another Service comes first, the registry starts again, and then draws other addresses or says which is taken.
storage::Precondition StillFree(std::vector<ServiceAddress> addresses, std::string service_key, storage::Store& store,
                                std::shared_ptr<TakenAddresses> taken) {
  storage::Precondition precondition;
  for (const auto [kind, number] : addresses) {
    precondition.claims.push_back(fmt::format("{} {}", kind == ServiceAddress::kClusterIp ? "ip" : "port", number));
  }
  precondition.check = [addresses = std::move(addresses), key = std::move(service_key), &store,
                        taken = std::move(taken)]() -> Result<> {
    taken->CatchUp(store);
    const auto is_taken = [&](ServiceAddress address) { return taken->TakenByOther(address, key); };
    if (std::ranges::any_of(addresses, is_taken)) return Fail(Reason::kConflict, "another Service took its address");
    return {};
  };
  return precondition;
}

bool WantsNewNodePorts(const core::v1::ServiceSpec& spec) {
  return spec.type() == "NodePort" || (spec.type() == "LoadBalancer" && spec.allocate_load_balancer_node_ports());
}

// Whether the Service holds nothing but what it held before, and lacks nothing.
bool AddressesSettled(const core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old) {
  const auto same_port = [&](const core::v1::ServicePort& now, const core::v1::ServicePort& before) {
    return now.node_port() == before.node_port() && (now.node_port() != 0 || !WantsNewNodePorts(spec));
  };
  return spec.type() == old.type() && spec.cluster_ip() == old.cluster_ip() &&
         spec.health_check_node_port() == old.health_check_node_port() &&
         UsesHealthCheckPort(spec) == UsesHealthCheckPort(old) &&
         std::ranges::equal(spec.ports(), old.ports(), same_port);
}

Result<> AllocateClusterIp(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old, std::string_view range,
                           NumberPool& pool, Random& random, const FieldPath& at) {
  if (spec.cluster_ip().empty()) {
    const std::optional<uint32_t> address = pool.TakeAny(random);
    if (!address) return Fail(Reason::kInternalError, "failed to allocate a serviceIP: range is full ({})", range);
    spec.set_cluster_ip(Ipv4Text(*address));
    spec.clear_cluster_ips();
    spec.add_cluster_ips(spec.cluster_ip());
    return {};
  }
  // Text that is no address is for validation to report.
  if (spec.cluster_ip() == old.cluster_ip() || !CheckIpAddress(spec.cluster_ip()).empty()) return {};
  const std::optional<uint32_t> address = ParseIpv4(spec.cluster_ip());
  if (!address) {
    at("clusterIPs", 0).Invalid(spec.cluster_ip(), "IPv6 is not configured on this cluster");
  } else if (!pool.Covers(*address)) {
    at("clusterIPs")
        .Invalid(spec.cluster_ip(), fmt::format("failed to allocate IP: the range of valid IPs is {}", range));
  } else if (!pool.Take(*address)) {
    at("clusterIPs").Invalid(spec.cluster_ip(), "failed to allocate IP: provided IP is already allocated");
  }
  return {};
}

void ClaimNodePort(int32_t port, NumberPool& pool, const FieldPath& at) {
  if (!pool.Covers(static_cast<uint32_t>(port))) {
    at.Invalid(port, fmt::format("provided port is not in the valid range, {}-{}", kFirstNodePort, kLastNodePort));
  } else if (!pool.Take(static_cast<uint32_t>(port))) {
    at.Invalid(port, "provided port is already allocated");
  }
}

Result<int32_t> FreeNodePort(NumberPool& pool, Random& random) {
  if (const std::optional<uint32_t> port = pool.TakeAny(random)) return static_cast<int32_t>(*port);
  return Fail(Reason::kInternalError, "failed to allocate a nodePort: range is full");
}

Result<> AllocateNodePorts(core::v1::ServiceSpec& spec, NumberPool& pool, Random& random, const FieldPath& at) {
  // One port served over two protocols has one node port.
  std::unordered_map<int32_t, int32_t> by_service_port;
  std::unordered_set<int32_t> own;
  ForEachAt(spec.ports(), at, "ports", [&](const core::v1::ServicePort& port, const FieldPath& here) {
    if (port.node_port() == 0) return;
    by_service_port.emplace(port.port(), port.node_port());
    if (own.insert(port.node_port()).second) ClaimNodePort(port.node_port(), pool, here("nodePort"));
  });
  if (UsesHealthCheckPort(spec)) {
    if (spec.health_check_node_port() != 0) {
      ClaimNodePort(spec.health_check_node_port(), pool, at("healthCheckNodePort"));
    } else {
      spec.set_health_check_node_port(SKIFF_TRY(FreeNodePort(pool, random)));
    }
  }
  if (!WantsNewNodePorts(spec)) return {};
  for (core::v1::ServicePort& port : *spec.mutable_ports()) {
    if (port.node_port() != 0) continue;
    int32_t& shared = by_service_port[port.port()];
    if (shared == 0) shared = SKIFF_TRY(FreeNodePort(pool, random));
    port.set_node_port(shared);
  }
  return {};
}

}  // namespace

Result<> AllocateServiceAddresses(core::v1::Service& service, const core::v1::Service* old, std::string_view ip_range,
                                  Change& change, const std::shared_ptr<TakenAddresses>& taken) {
  core::v1::ServiceSpec& spec = *service.mutable_spec();
  const core::v1::ServiceSpec& before = old != nullptr ? old->spec() : core::v1::ServiceSpec::default_instance();
  if (spec.type() == "ExternalName" || AddressesSettled(spec, before)) return {};
  const std::optional<Ipv4Range> range = Ipv4Range::Parse(ip_range);
  if (!range || range->last - range->first < 3) {
    return Fail(Reason::kInternalError, "the range of cluster IPs, {}, is not an IPv4 CIDR of 4 addresses or more",
                ip_range);
  }

  taken->CatchUp(change.registry.store());
  const std::string key = KeyOf(change.resource, service.metadata().namespace_(), service.metadata().name());
  NumberPool ips(ServiceAddress::kClusterIp, range->first + 1, range->last - 1, *taken, key);
  NumberPool ports(ServiceAddress::kNodePort, kFirstNodePort, kLastNodePort, *taken, key);

  std::vector<Cause> causes;
  const FieldPath root(causes);
  SKIFF_TRY(AllocateClusterIp(spec, before, ip_range, ips, change.registry.random(), root("spec")));
  if (UsesNodePorts(spec)) SKIFF_TRY(AllocateNodePorts(spec, ports, change.registry.random(), root("spec")));
  if (!causes.empty()) return api::Invalid("", "Service", service.metadata().name(), std::move(causes));

  std::vector<ServiceAddress> addresses;
  ips.AppendOwn(addresses);
  ports.AppendOwn(addresses);
  change.preconditions.push_back(StillFree(std::move(addresses), key, change.registry.store(), taken));
  return {};
}

}  // namespace skiff::apiserver
