#include <set>
#include <vector>

#include "api/quantity.h"
#include "api/quota/evaluator.h"
#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr std::string_view kQuotaScopes[] = {"Terminating",          "NotTerminating", "BestEffort",
                                             "NotBestEffort",        "PriorityClass",  "CrossNamespacePodAffinity",
                                             "VolumeAttributesClass"};

// A name with a domain is anybody's to make up. One without must be Kubernetes' own.
bool IsStandardQuotaName(std::string_view name) {
  return !Contains(name, '/') && !api::CollectionChargedFor(name).empty();
}

bool IsWholeQuotaName(std::string_view name) {
  if (Contains(name, '/'))
    return !name.starts_with("requests.") && name.find("kubernetes.io/") == std::string_view::npos;
  return name.starts_with("services.") || api::CollectionChargedFor(name) == name;
}

void ValidateQuotaAmounts(const ResourceList& amounts, const FieldPath& at) {
  ValidateResourceList(amounts, at);
  for (const auto& [name, amount] : amounts) {
    if (!Contains(name, '/') && !IsStandardQuotaName(name))
      at.Key(name).Invalid(name, "must be a standard resource for quota");
    if (IsWholeQuotaName(name)) ValidateWholeAmount(amount.text(), at.Key(name));
  }
}

bool ScopeCanLimit(std::string_view scope, std::string_view name) {
  constexpr std::string_view kCompute[] = {"cpu",           "memory",       "limits.cpu",
                                           "limits.memory", "requests.cpu", "requests.memory"};
  if (!IsStandardQuotaName(name) || !Contains(kQuotaScopes, scope)) return true;
  if (scope == "VolumeAttributesClass") return api::CollectionChargedFor(name) == "persistentvolumeclaims";
  return name == "pods" || (scope != "BestEffort" && Contains(kCompute, name));
}

// That the scopes go with what is limited, and with each other.
void ValidateScopesTogether(const std::vector<std::string_view>& scopes, const ResourceList& hard,
                            const FieldPath& at) {
  for (const std::string_view scope : scopes) {
    for (const auto& [name, amount] : hard) {
      if (!ScopeCanLimit(scope, name)) at.Invalid(scope, fmt::format("this scope cannot limit {}", name));
    }
    if (Contains(kQuotaScopes, scope) && scope.starts_with("Not") && Contains(scopes, scope.substr(3))) {
      at.Invalid(scope, fmt::format("conflicts with {}", scope.substr(3)));
    }
  }
}

void ValidateScopeRequirement(const core::v1::ScopedResourceSelectorRequirement& requirement, const FieldPath& at) {
  const std::string& scope = requirement.scope_name();
  const std::string& op = requirement.operator_();
  if (!Contains(kQuotaScopes, scope)) {
    at("scopeName").Invalid(scope, "unsupported scope");
  } else if (!scope.ends_with("Class") && op != "Exists") {
    at("operator").Invalid(op, fmt::format("must be 'Exists' for the scope {}", scope));
  }
  if (op == "In" || op == "NotIn") {
    if (requirement.values().empty()) at("values").Required("must have a value for In or NotIn");
  } else if (op != "Exists" && op != "DoesNotExist") {
    at("operator").Invalid(op, "not a valid selector operator");
  } else if (!requirement.values().empty()) {
    at("values").Invalid("must be empty for Exists or DoesNotExist");
  }
}

class ResourceQuotaStrategy final : public TypedStrategy<core::v1::ResourceQuota> {
 public:
  ResourceQuotaStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& quota) const override {
    DefaultResourceList(*quota.mutable_spec()->mutable_hard());
    if (!quota.has_status()) return;
    DefaultResourceList(*quota.mutable_status()->mutable_hard());
    DefaultResourceList(*quota.mutable_status()->mutable_used());
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& quota, const FieldPath& root) const override {
    const core::v1::ResourceQuotaSpec& spec = quota.spec();
    ValidateQuotaAmounts(spec.hard(), root("spec.hard"));
    for (const std::string& scope : spec.scopes()) {
      if (!Contains(kQuotaScopes, scope)) root("spec.scopes").Invalid(scope, "unsupported scope");
    }
    ValidateScopesTogether({spec.scopes().begin(), spec.scopes().end()}, spec.hard(), root("spec.scopes"));

    const FieldPath selector = root("spec.scopeSelector.matchExpressions");
    std::vector<std::string_view> selected;
    for (const auto& requirement : spec.scope_selector().match_expressions()) {
      ValidateScopeRequirement(requirement, selector);
      selected.push_back(requirement.scope_name());
    }
    ValidateScopesTogether(selected, spec.hard(), selector);
  }

  void CheckUpdate(const Object& quota, const Object& old, const FieldPath& root) const override {
    const auto scopes_of = [](const Object& object) {
      return std::set<std::string_view>(object.spec().scopes().begin(), object.spec().scopes().end());
    };
    root("spec.scopes").Immutable(scopes_of(quota) == scopes_of(old));
  }

  void CheckStatus(const Object& quota, const Object& /*old*/, const FieldPath& at) const override {
    if (api::ResourceList(quota.status().hard()) != api::ResourceList(quota.spec().hard())) {
      ValidateQuotaAmounts(quota.status().hard(), at("hard"));
    }
    ValidateQuotaAmounts(quota.status().used(), at("used"));
  }
};

}  // namespace

StrategyPtr QuotaStrategies(const api::Resource& resource) { return StrategyAmong<ResourceQuotaStrategy>(resource); }

}  // namespace skiff::apiserver
