#include "apiserver/kinds/service_addresses.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "api/status.h"
#include "api/wire.h"
#include "apiserver/registry/keys.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {
namespace {

constexpr uint32_t kFirstNodePort = 30000;
constexpr uint32_t kLastNodePort = 32767;

// Addresses or ports, of which some are taken.
class NumberPool {
 public:
  NumberPool(uint32_t first, uint32_t last) : first_(first), last_(last) {}

  bool Covers(uint32_t number) const { return number >= first_ && number <= last_; }
  // False if it was taken already.
  bool Take(uint32_t number) { return taken_.insert(number).second; }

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
  uint32_t first_;
  uint32_t last_;
  std::unordered_set<uint32_t> taken_;
};

void MarkAddressesOf(std::string_view service, NumberPool& ips, NumberPool& ports) {
  using Spec = core::v1::ServiceSpec;
  api::wire::Reader reader(api::wire::Dig(service, {core::v1::Service::kSpecFieldNumber}));
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number == Spec::kClusterIpFieldNumber) {
      if (const auto address = ParseIpv4(field.bytes)) ips.Take(*address);
    } else if (field.number == Spec::kPortsFieldNumber) {
      ports.Take(
          static_cast<uint32_t>(api::wire::Find(field.bytes, core::v1::ServicePort::kNodePortFieldNumber).integer));
    } else if (field.number == Spec::kHealthCheckNodePortFieldNumber) {
      ports.Take(static_cast<uint32_t>(field.integer));
    }
  }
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
                                  Change& change) {
  core::v1::ServiceSpec& spec = *service.mutable_spec();
  const core::v1::ServiceSpec& before = old != nullptr ? old->spec() : core::v1::ServiceSpec::default_instance();
  if (spec.type() == "ExternalName" || AddressesSettled(spec, before)) return {};
  const std::optional<Ipv4Range> range = Ipv4Range::Parse(ip_range);
  if (!range || range->last - range->first < 3) {
    return Fail(Reason::kInternalError, "the range of cluster IPs, {}, is not an IPv4 CIDR of 4 addresses or more",
                ip_range);
  }

  NumberPool ips(range->first + 1, range->last - 1);
  NumberPool ports(kFirstNodePort, kLastNodePort);
  const std::string prefix = KeyPrefix(change.resource);
  const std::string own_key = KeyOf(change.resource, service.metadata().namespace_(), service.metadata().name());
  const storage::Page services = SKIFF_TRY(change.registry.store().List({.prefix = prefix}));
  for (const storage::RecordPtr& other : services.records) {
    if (other->key != own_key) MarkAddressesOf(other->value, ips, ports);
  }
  change.guard = storage::Guard{prefix, services.revision};

  std::vector<Cause> causes;
  const FieldPath root(causes);
  SKIFF_TRY(AllocateClusterIp(spec, before, ip_range, ips, change.registry.random(), root("spec")));
  if (UsesNodePorts(spec)) SKIFF_TRY(AllocateNodePorts(spec, ports, change.registry.random(), root("spec")));
  if (causes.empty()) return {};
  return api::Invalid("", "Service", service.metadata().name(), std::move(causes));
}

}  // namespace skiff::apiserver
