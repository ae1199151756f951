// ServiceCIDRs and IPAddresses.

#include "api/ip_address.h"
#include "apiserver/kinds/ruled_strategy.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/addresses.h"
#include "proto/networking/v1/service_cidr.pb.h"

namespace skiff::apiserver {
namespace {

std::string_view CheckCanonicalCidr(std::string_view text) {
  const std::optional<api::IpRange> range = api::IpRange::Parse(text);
  if (!range || range->Text() != text) return "must be a CIDR value in canonical form, such as 10.0.0.0/24";
  return range->address == range->First() ? "" : "must not have bits set beyond the prefix length";
}

class IpAddressStrategy final : public Ruled<TypedStrategy<networking::v1::IPAddress>> {
 public:
  IpAddressStrategy() : Ruled(CheckCanonicalAddress) {}
};

class ServiceCidrStrategy final : public Ruled<TypedStrategy<networking::v1::ServiceCIDR>> {
  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& object, const FieldPath& root) const override {
    Ruled::Check(object, root);
    const auto& cidrs = object.spec().cidrs();
    if (cidrs.size() > 2) return root("spec.cidrs").Invalid("may only hold up to 2 values");
    ForEachAt(cidrs, root, "spec.cidrs",
              [](const std::string& cidr, const FieldPath& at) { at.Satisfies(cidr, CheckCanonicalCidr); });
    if (cidrs.size() < 2) return;
    const auto first = api::IpRange::Parse(cidrs[0]);
    const auto second = api::IpRange::Parse(cidrs[1]);
    if (!first || !second || first->address.ipv6 == second->address.ipv6)
      root("spec.cidrs").Invalid("may specify no more than one CIDR for each IP family");
  }

  // It may gain the other family.
  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    if (!root("spec.cidrs").Immutable(object.spec().cidrs_size() >= old.spec().cidrs_size())) return;
    for (int i = 0; i < old.spec().cidrs_size(); ++i)
      root("spec.cidrs", i).Immutable(object.spec().cidrs(i) == old.spec().cidrs(i));
  }
};

}  // namespace

StrategyPtr ServiceCidrStrategies(const api::Resource& resource) {
  return StrategyAmong<IpAddressStrategy, ServiceCidrStrategy>(resource);
}

}  // namespace skiff::apiserver
