#include "apiserver/kinds/service_ranges.h"

#include <algorithm>
#include <map>

#include "api/codec.h"
#include "api/service_cidr.h"
#include "api/status.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/validation.h"

namespace skiff::apiserver {
namespace {

// Those that the allocator can draw from.
std::vector<api::IpRange> AddedServiceRanges(const Registry& registry) {
  std::vector<api::IpRange> ranges;
  for (const Bytes& stored : registry.ReadAll(api::ResourceOf<networking::v1::ServiceCIDR>())) {
    const api::MetaView metadata(*stored);
    if (metadata.terminating() || metadata.name() == api::kDefaultServiceCidr) continue;
    for (const api::IpRange& range : api::RangesOf(api::Decode<networking::v1::ServiceCIDR>(*stored))) {
      if (!range.address.ipv6 && range.prefix <= 30) ranges.push_back(range);
    }
  }
  return ranges;
}

bool IsReservedAddress(const Registry& registry, std::string_view address) {
  const Bytes stored = registry.Read(api::ResourceOf<networking::v1::IPAddress>(), "", address);
  return stored && !api::StandsForClusterIp(api::MetaView(*stored));
}

Result<> AllocateAskedAddress(core::v1::Service& service, const api::IpAddress& asked, std::string_view default_range,
                              const Registry& registry, const RangeAllocator& allocate) {
  if (IsReservedAddress(registry, asked.Text())) {
    return api::Invalid("", "Service", service.metadata().name(),
                        {InvalidCause("spec.clusterIPs", Quoted(service.spec().cluster_ip()),
                                      "failed to allocate IP: provided IP is already allocated")});
  }
  if (api::IpRange::Parse(default_range).value_or(api::IpRange()).Contains(asked))
    return allocate(service, default_range);
  for (const api::IpRange& range : AddedServiceRanges(registry)) {
    if (range.Contains(asked)) return allocate(service, range.Text());
  }
  return allocate(service, default_range);
}

// The Service is left without a cluster IP if the range has none to give.
Result<> DrawUnreservedAddress(core::v1::Service& service, std::string_view range, const Registry& registry,
                               const RangeAllocator& allocate) {
  constexpr int kMaxDraws = 256;
  for (int draw = 0; draw < kMaxDraws; ++draw) {
    SKIFF_TRY(allocate(service, range));
    if (!IsReservedAddress(registry, service.spec().cluster_ip())) return {};
    service.mutable_spec()->clear_cluster_ip();
  }
  return Fail(Reason::kInternalError, "failed to allocate a serviceIP: IPAddresses hold what is left of {}", range);
}

Result<> AllocateFromAnyRange(core::v1::Service& service, const core::v1::Service* old, std::string_view default_range,
                              const Registry& registry, const RangeAllocator& allocate) {
  const std::string& address = service.spec().cluster_ip();
  if (!address.empty() || service.spec().type() == "ExternalName") {
    const std::optional<api::IpAddress> asked = api::IpAddress::Parse(address);
    if (!asked || (old != nullptr && old->spec().cluster_ip() == address)) return allocate(service, default_range);
    return AllocateAskedAddress(service, *asked, default_range, registry, allocate);
  }
  Result<> outcome = DrawUnreservedAddress(service, default_range, registry, allocate);
  if (!service.spec().cluster_ip().empty()) return outcome;
  for (const api::IpRange& range : AddedServiceRanges(registry)) {
    outcome = DrawUnreservedAddress(service, range.Text(), registry, allocate);
    if (!service.spec().cluster_ip().empty()) break;
  }
  return outcome;
}

// In a dry run Kubernetes checks only that a node port is not taken, and counts on from the highest for a missing one.
Result<> AllocateForDryRun(core::v1::Service& service, const std::function<Result<>(core::v1::Service&)>& allocate) {
  constexpr int32_t kLowest = 30000;
  constexpr int32_t kPastHighest = 32768;
  const auto if_in_range = [](int32_t port) { return port >= kLowest && port < kPastHighest ? port : 0; };
  core::v1::Service trial = service;
  for (auto& port : *trial.mutable_spec()->mutable_ports()) port.set_node_port(if_in_range(port.node_port()));
  trial.mutable_spec()->set_health_check_node_port(if_in_range(trial.spec().health_check_node_port()));
  SKIFF_TRY(allocate(trial));

  std::map<int32_t, int32_t> shown;  // By the port that the trial got.
  int64_t highest = 0;
  const auto show = [&](int32_t asked, int32_t got) {
    if (got == 0) return asked;
    const auto next = static_cast<int32_t>((highest != 0 ? highest : kPastHighest) + 1);
    const int32_t shared = shown.emplace(got, asked != 0 ? asked : next).first->second;
    const int32_t port = asked != 0 ? asked : shared;
    highest = std::max<int64_t>(highest, port);
    return port;
  };
  core::v1::ServiceSpec& spec = *service.mutable_spec();
  for (int i = 0; i < spec.ports_size(); ++i)
    spec.mutable_ports(i)->set_node_port(show(spec.ports(i).node_port(), trial.spec().ports(i).node_port()));
  spec.set_health_check_node_port(show(spec.health_check_node_port(), trial.spec().health_check_node_port()));
  spec.set_cluster_ip(trial.spec().cluster_ip());
  *spec.mutable_cluster_ips() = trial.spec().cluster_ips();
  return {};
}

}  // namespace

Result<> AllocateFromServiceCidrs(core::v1::Service& service, const core::v1::Service* old,
                                  std::string_view default_range, const Change& change,
                                  const RangeAllocator& allocate) {
  const auto from_any = [&](core::v1::Service& object) {
    return AllocateFromAnyRange(object, old, default_range, change.registry, allocate);
  };
  return change.call.request.dry_run ? AllocateForDryRun(service, from_any) : from_any(service);
}

}  // namespace skiff::apiserver
