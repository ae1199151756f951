#include "controllers/servicecidr/plan.h"

#include <algorithm>

#include "api/conditions.h"
#include "api/service_cidr.h"

namespace skiff::controllers {
namespace {

networking::v1::IPAddress AddressOfService(std::string_view address, const Key& service) {
  networking::v1::IPAddress object;
  *object.mutable_metadata()->mutable_name() = address;
  api::StringMap& labels = *object.mutable_metadata()->mutable_labels();
  labels["ipaddress.kubernetes.io/ip-family"] = api::IsIpv6(address) ? "IPv6" : "IPv4";
  labels[api::kAddressManagerLabel] = api::kClusterIpManager;
  networking::v1::ParentReference& parent = *object.mutable_spec()->mutable_parent_ref();
  parent.set_resource("services");
  *parent.mutable_namespace_() = service.namespace_name();
  *parent.mutable_name() = service.name();
  return object;
}

bool AnyRangeHolds(std::span<const api::IpRange> ranges, const api::IpAddress& address) {
  return std::ranges::any_of(ranges, [&](const api::IpRange& range) { return range.Contains(address); });
}

Plan PlanCidrReadiness(networking::v1::ServiceCIDR& cidr, const api::ConditionUpdate& readiness, Time now) {
  const meta::v1::Condition* ready = api::FindCondition(cidr.status().conditions(), readiness.type);
  if (ready != nullptr && ready->status() == readiness.status) return {};
  api::SetCondition(*cidr.mutable_status()->mutable_conditions(), readiness, now);
  return PlanOf(UpdateStatus(cidr, readiness.message));
}

}  // namespace

Plan PlanIpAddress(std::string_view address, const Key* service, const Object* existing) {
  if (existing == nullptr) {
    if (service == nullptr) return {};
    return PlanOf(Create(AddressOfService(address, *service), fmt::format("{} has this address", service->Text())));
  }
  if (!api::StandsForClusterIp(existing->meta()) || existing->terminating) return {};
  const auto parent = existing->Decode<networking::v1::IPAddress>().spec().parent_ref();
  if (service != nullptr && service->path == PathOf(parent.namespace_(), parent.name())) return {};
  return PlanOf(Delete(*existing, "the Service that it names does not have this address"));
}

Plan PlanServiceCidr(networking::v1::ServiceCIDR cidr, std::span<const api::IpRange> others,
                     std::span<const api::IpAddress> taken, Time now) {
  auto& finalizers = *cidr.mutable_metadata()->mutable_finalizers();
  const auto finalizer = std::find(finalizers.begin(), finalizers.end(), api::kServiceCidrFinalizer);
  if (!cidr.metadata().has_deletion_timestamp()) {
    if (finalizer != finalizers.end())
      return PlanCidrReadiness(cidr, {"Ready", "True", "", api::kServiceCidrReadyMessage}, now);
    *finalizers.Add() = api::kServiceCidrFinalizer;
    return PlanOf(Update(cidr, "it must not go while an address needs it"));
  }
  if (finalizer == finalizers.end()) return {};
  const std::vector<api::IpRange> own = api::RangesOf(cidr);
  const auto needing = std::ranges::find_if(taken, [&](const api::IpAddress& address) {
    return AnyRangeHolds(own, address) && !AnyRangeHolds(others, address);
  });
  if (needing != taken.end()) {
    return PlanCidrReadiness(
        cidr, {"Ready", "False", "Terminating", "it is deleted, but Services still have addresses in it"}, now);
  }
  finalizers.erase(finalizer);
  return PlanOf(Update(cidr, "it is deleted, and no address needs it"));
}

}  // namespace skiff::controllers
