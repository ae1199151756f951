#include "containers/dns/zone.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "containers/dns/resolv_conf.h"
#include "net/address.h"

namespace skiff::containers {
namespace {

constexpr uint32_t kRecordTtlSeconds = 5;

std::string InClusterDomain(std::string_view name) { return fmt::format("{}.{}", name, kClusterDomain); }

std::string Replaced(std::string text, char from, char to) {
  std::ranges::replace(text, from, to);
  return text;
}

std::string ReverseName(std::string_view ipv4) {
  std::vector<std::string_view> octets = Split(ipv4, '.');
  std::ranges::reverse(octets);
  return fmt::format("{}.in-addr.arpa", fmt::join(octets, "."));
}

// Such as 10-89-0-7.shop.pod.cluster.local, which gives the address that it spells whether or not a pod has it.
std::optional<std::vector<DnsRecord>> PodRecords(const std::string& name) {
  const std::string pods = InClusterDomain("pod");
  const auto [first, parent] = Cut(name, '.');
  if (name == pods || parent == pods) return std::vector<DnsRecord>();
  const std::string address = net::PackIpAddress(Replaced(std::string(first), '-', '.'));
  if (Cut(parent, '.').second != pods || address.size() != 4) return std::nullopt;
  return std::vector<DnsRecord>{{name, DnsType::kA, kRecordTtlSeconds, address}};
}

}  // namespace

ClusterZone::ClusterZone(const std::string& nameserver) : nameserver_(nameserver) {
  records_[kClusterDomain].insert(StartOfAuthority());
  AddRecord(kClusterDomain, DnsType::kNs, "", InClusterDomain("ns.dns"));
  AddAddress(InClusterDomain("ns.dns"), nameserver);
  constexpr std::string_view kVersion = "1.1.0";
  AddRecord(InClusterDomain("dns-version"), DnsType::kTxt, static_cast<char>(kVersion.size()) + std::string(kVersion));
}

bool ClusterZone::Covers(std::string_view name) {
  return name == kClusterDomain || name.ends_with(InClusterDomain(""));
}

// Nobody transfers the zone, so of the numbers only the last matters: how long a negative answer may be kept.
DnsRecord ClusterZone::StartOfAuthority() {
  std::string data = PackDnsName(InClusterDomain("ns.dns")) + PackDnsName(InClusterDomain("hostmaster"));
  for (const uint32_t number : {1U, 7200U, 1800U, 86400U, kRecordTtlSeconds}) data += PackUint32(number);
  return {kClusterDomain, DnsType::kSoa, kRecordTtlSeconds, std::move(data)};
}

void ClusterZone::Add(const core::v1::Service& service, const SliceList& slices) {
  const core::v1::ServiceSpec& spec = service.spec();
  const std::string name =
      InClusterDomain(fmt::format("{}.{}.svc", service.metadata().name(), service.metadata().namespace_()));
  if (spec.type() == "ExternalName") {
    std::string target = spec.external_name();
    if (target.ends_with('.')) target.pop_back();
    // Validation lets through a label of more than 63 characters.
    if (!PackDnsName(target).empty()) AddRecord(name, DnsType::kCname, "", std::move(target));
    return;
  }
  if (HasClusterIp(service)) {
    AddHost(name, spec.cluster_ip());
    for (const core::v1::ServicePort& port : spec.ports()) AddPort(name, port, name);
  }
  for (const auto& slice : slices) AddEndpoints(name, !HasClusterIp(service), *slice);
}

// With publishNotReadyAddresses, the slice calls every endpoint ready.
void ClusterZone::AddEndpoints(const std::string& service_name, bool headless,
                               const discovery::v1::EndpointSlice& slice) {
  for (const discovery::v1::Endpoint& endpoint : slice.endpoints()) {
    if (!IsEndpointReady(endpoint)) continue;
    const std::string& address = endpoint.addresses(0);
    const std::string name =
        fmt::format("{}.{}", endpoint.has_hostname() ? endpoint.hostname() : Replaced(address, '.', '-'), service_name);
    if (!headless && !endpoint.has_hostname()) {
      AddAddress(name, address);
      continue;
    }
    AddHost(name, address);
    if (!headless) continue;
    AddAddress(service_name, address);
    for (const discovery::v1::EndpointPort& port : slice.ports()) AddPort(service_name, port, name);
  }
}

void ClusterZone::AddAddress(const std::string& name, const std::string& address) {
  std::string packed = net::PackIpAddress(address);
  const DnsType type = packed.size() == 4 ? DnsType::kA : DnsType::kAaaa;
  if (!packed.empty()) AddRecord(name, type, std::move(packed));
}

void ClusterZone::AddHost(const std::string& name, const std::string& address) {
  AddAddress(name, address);
  if (net::PackIpAddress(address).size() == 4) AddRecord(ReverseName(address), DnsType::kPtr, "", name);
}

// The Service's own name lists all its ports, which is how the members of a StatefulSet often find each other.
template <typename Port>
void ClusterZone::AddPort(const std::string& service_name, const Port& port, const std::string& target) {
  constexpr uint16_t kPriority = 0;
  constexpr uint16_t kWeight = 100;
  const std::string data = PackUint16(kPriority) + PackUint16(kWeight) + PackUint16(port.port());
  AddRecord(service_name, DnsType::kSrv, data, target);
  if (port.name().empty()) return;
  AddRecord(fmt::format("_{}._{}.{}", port.name(), Lower(port.protocol()), service_name), DnsType::kSrv, data, target);
}

void ClusterZone::AddRecord(std::string name, DnsType type, std::string data, std::string target) {
  // NXDOMAIN for a name above would tell a resolver that nothing lies below it.
  std::string_view parent = Cut(name, '.').second;
  while (Covers(parent) && records_.try_emplace(std::string(parent)).second) parent = Cut(parent, '.').second;
  std::set<DnsRecord>& records = records_[name];
  records.insert({std::move(name), type, kRecordTtlSeconds, std::move(data), std::move(target)});
}

std::optional<std::vector<DnsRecord>> ClusterZone::Find(const std::string& name) const {
  if (const auto found = records_.find(name); found != records_.end())
    return std::vector(found->second.begin(), found->second.end());
  // Configurations, such as nginx's, name the server so.
  if (name == InClusterDomain("kube-dns.kube-system.svc"))
    return std::vector<DnsRecord>{{name, DnsType::kA, kRecordTtlSeconds, net::PackIpAddress(nameserver_)}};
  return PodRecords(name);
}

}  // namespace skiff::containers
