#include "apiserver/kinds/service_families.h"

#include <algorithm>

#include "api/ip_address.h"
#include "apiserver/validation/addresses.h"

namespace skiff::apiserver {
namespace {

// Nothing is allocated or selected for such a Service, so any family will do.
bool IsOnlyAName(const core::v1::ServiceSpec& spec) { return spec.cluster_ip() == "None" && spec.selector().empty(); }

// clusterIP and the first of clusterIPs are one fact.
void AlignClusterIps(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec* old) {
  const bool list_untouched = old != nullptr && std::ranges::equal(spec.cluster_ips(), old->cluster_ips());
  if (!spec.cluster_ips().empty() && !list_untouched) return;
  spec.clear_cluster_ips();
  if (!spec.cluster_ip().empty()) spec.add_cluster_ips(spec.cluster_ip());
}

void ValidateClusterIpList(const core::v1::ServiceSpec& spec, const FieldPath& at) {
  const auto& addresses = spec.cluster_ips();
  if (addresses.empty()) return;
  if (addresses[0] != spec.cluster_ip()) at("clusterIPs").Invalid("first value must match `clusterIP`");
  if (addresses.size() > 2) at("clusterIPs").Invalid("may only hold up to 2 values");
  if (addresses[0] == "None" && addresses.size() > 1) at("clusterIPs").Invalid("'None' must be the only value");
  bool valid = addresses[0] != "None";
  for (int i = valid ? 0 : 1; i < addresses.size(); ++i)
    valid = at("clusterIPs", i).Satisfies(addresses[i], CheckIpAddress) && valid;
  if (!valid) return;
  if (addresses.size() == 2 && !AreOfBothFamilies(addresses[0], addresses[1]))
    at("clusterIPs").Invalid("may specify no more than one IP for each IP family");
  for (int i = 0; i < std::min(addresses.size(), spec.ip_families_size()); ++i) {
    if (spec.ip_families(i) == (api::IsIpv6(addresses[i]) ? "IPv4" : "IPv6"))
      at("clusterIPs", i).Invalid(addresses[i], fmt::format("must be an {} address", spec.ip_families(i)));
  }
}

void ValidateFamilyFields(const core::v1::ServiceSpec& spec, const FieldPath& at) {
  ValidateClusterIpList(spec, at);
  at("ipFamilyPolicy").OneOf(spec.ip_family_policy(), {"PreferDualStack", "RequireDualStack", "SingleStack"});
  SeenNames families;
  ForEachAt(spec.ip_families(), at, "ipFamilies", [&](const std::string& family, const FieldPath& here) {
    here.OneOf(family, {"IPv4", "IPv6"});
    families.Unique(family, here);
  });
}

// Only a change of policy gives up the second family.
void ReleaseSecondFamily(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old, const FieldPath& at) {
  if (old.ip_families_size() < 2) return;
  if (spec.ip_family_policy() == "SingleStack") {
    if (std::ranges::equal(spec.ip_families(), old.ip_families())) spec.mutable_ip_families()->RemoveLast();
  } else if (spec.ip_families_size() == 1) {
    at("ipFamilyPolicy").Invalid(spec.ip_family_policy(), "must be 'SingleStack' to release the secondary IP family");
  }
}

void ValidateStackPolicy(const core::v1::ServiceSpec& spec, const FieldPath& at) {
  if (spec.ip_family_policy() == "SingleStack" && (spec.cluster_ips_size() == 2 || spec.ip_families_size() == 2))
    at("ipFamilyPolicy").Invalid("SingleStack", "must be 'RequireDualStack' or 'PreferDualStack' for two families");
  for (int i = spec.ip_families_size(); i < spec.cluster_ips_size(); ++i) {
    if (api::IsIpv6(spec.cluster_ips(i)))
      at("clusterIPs", i).Invalid(spec.cluster_ips(i), "IPv6 is not configured on this cluster");
  }
}

void ValidateFamiliesAreConfigured(const core::v1::ServiceSpec& spec, const FieldPath& at) {
  if (spec.ip_family_policy() == "RequireDualStack")
    at("ipFamilyPolicy").Invalid(spec.ip_family_policy(), "this cluster is not configured for dual-stack services");
  ForEachAt(spec.ip_families(), at, "ipFamilies", [](const std::string& family, const FieldPath& here) {
    if (family == "IPv6") here.Invalid(family, "not configured on this cluster");
  });
}

bool KeepsItsFamilies(const core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old) {
  return std::ranges::equal(spec.cluster_ips(), old.cluster_ips()) && spec.cluster_ip() == old.cluster_ip() &&
         std::ranges::equal(spec.ip_families(), old.ip_families()) && !spec.ip_families().empty() &&
         spec.ip_family_policy() == old.ip_family_policy() &&
         (spec.ip_family_policy() == "PreferDualStack" || IsOnlyAName(spec) == IsOnlyAName(old));
}

}  // namespace

std::vector<Cause> ResolveIpFamilies(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec* old) {
  AlignClusterIps(spec, old);
  if (spec.type() == "ExternalName") return {};
  if (!spec.has_ip_family_policy()) {
    const char* usual = IsOnlyAName(spec) ? "RequireDualStack" : "SingleStack";
    spec.set_ip_family_policy(old != nullptr && old->has_ip_family_policy() ? old->ip_family_policy() : usual);
  }
  if (old != nullptr && KeepsItsFamilies(spec, *old)) return {};

  std::vector<Cause> causes;
  const FieldPath root(causes);
  const FieldPath at = root("spec");
  ValidateFamilyFields(spec, at);
  if (!causes.empty()) return causes;
  if (old != nullptr) ReleaseSecondFamily(spec, *old, at);
  ValidateStackPolicy(spec, at);
  if (causes.empty() && !IsOnlyAName(spec)) ValidateFamiliesAreConfigured(spec, at);

  if (spec.ip_families().empty()) spec.add_ip_families("IPv4");
  if (IsOnlyAName(spec) && spec.ip_families_size() == 1 && spec.ip_family_policy() != "SingleStack")
    spec.add_ip_families(spec.ip_families(0) == "IPv4" ? "IPv6" : "IPv4");
  return causes;
}

}  // namespace skiff::apiserver
