#include "apiserver/policies/resource_matcher.h"

#include <algorithm>

#include "apiserver/webhooks/match_index.h"
#include "apiserver/webhooks/rules.h"

namespace skiff::apiserver {

ResourceMatcher::ResourceMatcher(const admissionregistration::v1::MatchResources& match)
    : match_(match),
      namespace_selector_(api::LabelSelector::From(match.namespace_selector()).value_or({})),
      object_selector_(api::LabelSelector::From(match.object_selector()).value_or({})) {}

std::optional<api::ResourceId> ResourceMatcher::Match(const Change& change) const {
  const std::string& name = api::MetadataOf(change.object != nullptr ? *change.object : *change.old).name();
  const auto covered_by = [&](const auto& rules) {
    return CoveredResource(change, match_.match_policy() != "Exact", [&](const api::ResourceId& id) {
      return std::ranges::any_of(rules, [&](const admissionregistration::v1::NamedRuleWithOperations& rule) {
        return RuleCovers(rule.rule_with_operations(), change, id) &&
               (rule.resource_names().empty() || Contains(rule.resource_names(), name));
      });
    });
  };
  std::optional<api::ResourceId> matched =
      match_.resource_rules().empty() ? change.resource.id : covered_by(match_.resource_rules());
  if (!matched || !NamespaceSelected(namespace_selector_, change) || !ObjectSelected(object_selector_, change) ||
      covered_by(match_.exclude_resource_rules())) {
    return std::nullopt;
  }
  return matched;
}

std::vector<std::vector<std::string>> ResourceMatcher::RequiredTerms() const {
  std::vector<admissionregistration::v1::RuleWithOperations> rules;
  for (const auto& rule : match_.resource_rules()) rules.push_back(rule.rule_with_operations());
  return TermsToMatch(rules, namespace_selector_, object_selector_);
}

}  // namespace skiff::apiserver
