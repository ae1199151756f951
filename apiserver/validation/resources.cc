// Requests, limits and resource claims, of containers and of a pod as a whole.

#include <algorithm>
#include <set>

#include "api/pod_resources.h"
#include "api/quantity.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr std::string_view kHugePagesPrefix = "hugepages-";

bool IsExtendedResource(std::string_view name) {
  return Contains(name, '/') && name.find("kubernetes.io/") == std::string_view::npos;
}

void ValidateResourceAmount(std::string_view name, const std::string& amount, const FieldPath& at) {
  if (amount.starts_with('-')) at.Invalid(amount, "must be greater than or equal to 0");
  if (IsExtendedResource(name)) ValidateWholeAmount(amount, at);
  if (!name.starts_with(kHugePagesPrefix)) return;
  const int64_t page = api::WholeValue(name.substr(kHugePagesPrefix.size())).value_or(0);
  if (page <= 0 || api::WholeValue(amount).value_or(0) % page != 0)
    at.Invalid(amount, fmt::format("must be a whole number of {}", name));
}

void ValidatePodResourceName(std::string_view name, const FieldPath& at) {
  if (at.Satisfies(name, api::CheckQualifiedName) && !IsPodLevelResource(name))
    at.OneOf(name, {"cpu", kHugePagesPrefix, "memory"});
}

void ValidateRequestsWithinLimits(const core::v1::ResourceRequirements& resources, const FieldPath& at) {
  for (const auto& [name, request] : resources.requests()) {
    const bool exact = !MayOvercommit(name);
    const auto limit = resources.limits().find(name);
    if (limit == resources.limits().end()) {
      if (exact) at("limits").Required("Limit must be set for non overcommitable resources");
      continue;
    }
    const auto order = api::CompareQuantities(request.text(), limit->second.text());
    if (exact ? std::is_neq(order) : std::is_gt(order)) {
      at("requests")
          .Invalid(request.text(), fmt::format("must be {}equal to {} limit of {}", exact ? "" : "less than or ", name,
                                               limit->second.text()));
    }
  }
}

SeenNames ClaimNamesOf(const core::v1::PodSpec& pod) {
  SeenNames names;
  for (const core::v1::PodResourceClaim& claim : pod.resource_claims()) names.Insert(claim.name());
  return names;
}

void ValidateClaimsUsed(const core::v1::ResourceRequirements& resources, const SeenNames& pod_claims,
                        const FieldPath& parent) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  ForEachAt(resources.claims(), parent, "claims", [&](const core::v1::ResourceClaim& claim, const FieldPath& at) {
    if (!at.Present(claim.name())) return;
    at("request").EmptyOr(claim.request(), api::CheckDnsLabel);
    // No request means all of them, and sorts first.
    const auto earlier = seen.lower_bound({claim.name(), ""});
    const bool overlaps =
        earlier != seen.end() && earlier->first == claim.name() && (earlier->second.empty() || claim.request().empty());
    if (!seen.emplace(claim.name(), claim.request()).second || overlaps) at.Duplicate(claim.name());
    if (!pod_claims.Has(claim.name())) at.NotFound(claim.name());
  });
}

void ValidateRequirements(const core::v1::ResourceRequirements& resources, const SeenNames& pod_claims,
                          void (*validate_name)(std::string_view, const FieldPath&), const FieldPath& at) {
  bool huge_pages = false;
  bool cpu_or_memory = false;
  const auto validate_amounts = [&](const ResourceList& amounts, const FieldPath& list) {
    for (const auto& [name, amount] : amounts) {
      validate_name(name, list.Key(name));
      ValidateResourceAmount(name, amount.text(), list.Key(name));
      huge_pages = huge_pages || name.starts_with(kHugePagesPrefix);
      cpu_or_memory = cpu_or_memory || name == "cpu" || name == "memory";
    }
  };
  validate_amounts(resources.limits(), at("limits"));
  validate_amounts(resources.requests(), at("requests"));
  if (huge_pages && !cpu_or_memory) at.Forbidden("HugePages require cpu or memory");
  ValidateRequestsWithinLimits(resources, at);
  ValidateClaimsUsed(resources, pod_claims, at);
}

void ValidateQualifiedContainerResource(std::string_view name, const FieldPath& at) {
  at.Satisfies(name, api::CheckQualifiedName);
  ValidateContainerResourceName(name, at);
}

void ValidatePodCoversContainers(const core::v1::PodSpec& spec, const FieldPath& at) {
  const api::ResourceList requests(spec.resources().requests());
  const api::ResourceList limits(spec.resources().limits());
  for (const auto& [name, sum] : api::ContainerRequests(spec)) {
    if (requests.Has(name) && requests.Get(name) < sum)
      at("requests").Key(name).Invalid(requests.Get(name).Text(), "must be at least what the containers request");
  }
  for (const auto& [name, sum] : api::ContainerLimits(spec)) {
    if (name.starts_with(kHugePagesPrefix) && limits.Has(name) && limits.Get(name) < sum)
      at("limits").Key(name).Invalid(limits.Get(name).Text(), "must be at least the sum of the containers' limits");
  }
  ForEachAt(spec.containers(), at, "containers", [&](const core::v1::Container& container, const FieldPath& here) {
    for (const auto& [name, limit] : api::ResourceList(container.resources().limits())) {
      if (limits.Has(name) && limits.Get(name) < limit)
        here.Key(name)("limits").Invalid(limit.Text(), "must be less than or equal to the pod's limit");
    }
  });
}

void ValidatePodLevelResources(const core::v1::PodSpec& spec, const FieldPath& at) {
  if (spec.os().name() == "windows") return at.Forbidden("may not be set for a windows pod");
  if (!spec.resources().claims().empty()) at("claims").Forbidden("may not be set at pod level");
  ValidateRequirements(spec.resources(), ClaimNamesOf(spec), ValidatePodResourceName, at);
  ValidatePodCoversContainers(spec, at);
}

void ValidatePodResourceClaims(const core::v1::PodSpec& spec, const FieldPath& parent) {
  SeenNames names;
  ForEachAt(spec.resource_claims(), parent, "resourceClaims", [&](const auto& claim, const FieldPath& at) {
    if (at("name").PresentAnd(claim.name(), api::CheckDnsLabel)) names.Unique(claim.name(), at("name"));
    if (claim.has_resource_claim_name() == claim.has_resource_claim_template_name())
      at.Invalid(claim.name(), "must specify exactly one of `resourceClaimName` and `resourceClaimTemplateName`");
    if (claim.has_resource_claim_name())
      at("resourceClaimName").Satisfies(claim.resource_claim_name(), api::CheckDnsSubdomain);
    if (claim.has_resource_claim_template_name())
      at("resourceClaimTemplateName").Satisfies(claim.resource_claim_template_name(), api::CheckDnsSubdomain);
  });
}

}  // namespace

bool IsPodLevelResource(std::string_view name) {
  return name == "cpu" || name == "memory" || name.starts_with(kHugePagesPrefix);
}

bool MayOvercommit(std::string_view resource) {
  return !IsExtendedResource(resource) && !resource.starts_with(kHugePagesPrefix);
}

void ValidateWholeAmount(std::string_view amount, const FieldPath& at) {
  if (std::is_lt(api::CompareQuantities(amount, std::to_string(api::WholeValue(amount).value_or(0)))))
    at.Invalid(amount, "must be an integer");
}

void ValidateResourceList(const ResourceList& resources, const FieldPath& at) {
  for (const auto& [name, amount] : resources) {
    at.Key(name).Satisfies(name, api::CheckQualifiedName);
    if (amount.text().starts_with('-')) at.Key(name).Invalid(amount.text(), "must be greater than or equal to 0");
  }
}

void ValidateContainerResourceName(std::string_view name, const FieldPath& at) {
  if (IsPodLevelResource(name) || name == "ephemeral-storage") return;
  if (!Contains(name, '/')) {
    at.Invalid(name, "must be a standard resource for containers");
  } else if (IsExtendedResource(name) &&
             (name.starts_with("requests.") || !api::CheckQualifiedName(fmt::format("requests.{}", name)).empty())) {
    // A quota must be able to name it.
    at.Invalid(name, "doesn't follow extended resource name standard");
  }
}

void ValidateOverhead(const ResourceList& overhead, const FieldPath& at) {
  if (overhead.empty()) return;
  // Kubernetes checks it as if it were a container's limits, and reports it so.
  core::v1::ResourceRequirements resources;
  *resources.mutable_limits() = overhead;
  ValidateRequirements(resources, SeenNames(), ValidateQualifiedContainerResource, at);
}

void ValidatePodResources(const core::v1::PodSpec& spec, const FieldPath& at) {
  const SeenNames pod_claims = ClaimNamesOf(spec);
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    ValidateRequirements(container.resources(), pod_claims, ValidateQualifiedContainerResource, here("resources"));
  });
  if (spec.has_resources()) ValidatePodLevelResources(spec, at("resources"));
  ValidatePodResourceClaims(spec, at);
  ValidateOverhead(spec.overhead(), at("overhead"));
}

}  // namespace skiff::apiserver
