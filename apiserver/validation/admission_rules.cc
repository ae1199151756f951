#include "apiserver/validation/admission_rules.h"

#include <algorithm>

#include "base/text.h"

namespace skiff::apiserver {
namespace {

// No entry may say again what a wildcard says.
void ValidateRuleResources(const google::protobuf::RepeatedPtrField<std::string>& resources, const FieldPath& rule) {
  if (resources.empty()) rule("resources").Required();
  SeenNames earlier;
  std::string_view last_plain = "*";  // Kubernetes compares "*" with only the last entry that has no subresource.
  ForEachAt(resources, rule, "resources", [&](const std::string& entry, const FieldPath& here) {
    if (!here.Present(entry)) return;
    const auto [resource, subresource] = Cut(entry, '/');
    if (!Contains(entry, '/')) {
      last_plain = entry;
    } else if (earlier.Has(fmt::format("{}/*", resource)) || earlier.Has(fmt::format("*/{}", subresource))) {
      here.Invalid(entry, "an earlier wildcard covers it");
    }
    earlier.Insert(entry);
  });
  if (resources.size() > 1 && earlier.Has("*/*")) rule("resources").Invalid("'*/*' must stand alone");
  if (earlier.Has("*") && last_plain != "*") rule("resources").Invalid("only subresources may stand beside '*'");
}

}  // namespace

void ValidateAdmissionRule(const admissionregistration::v1::RuleWithOperations& rule, const FieldPath& at) {
  const auto check_list = [&](const auto& list, std::string_view name) {
    if (list.empty()) at(name).Required();
    if (list.size() > 1 && Contains(list, "*")) at(name).Invalid("'*' must stand alone");
  };
  check_list(rule.operations(), "operations");
  ForEachAt(rule.operations(), at, "operations", [](const std::string& operation, const FieldPath& here) {
    here.OneOf(operation, {"*", "CONNECT", "CREATE", "DELETE", "UPDATE"});
  });
  check_list(rule.rule().api_groups(), "apiGroups");
  check_list(rule.rule().api_versions(), "apiVersions");
  ForEachAt(rule.rule().api_versions(), at, "apiVersions",
            [](const std::string& version, const FieldPath& here) { here.Present(version); });
  ValidateRuleResources(rule.rule().resources(), at);
  at("scope").OneOf(rule.rule().scope(), {"*", "Cluster", "Namespaced"});
}

void ValidateMatchConditions(
    const google::protobuf::RepeatedPtrField<admissionregistration::v1::MatchCondition>& conditions,
    const FieldPath& parent) {
  parent("matchConditions").AtMostItems(conditions.size(), 64);
  SeenNames names;
  ForEachAt(conditions, parent, "matchConditions", [&](const auto& condition, const FieldPath& here) {
    here("expression").Present(Trim(condition.expression()));
    if (here("name").PresentAnd(condition.name(), api::CheckQualifiedName))
      names.Unique(condition.name(), here("name"));
  });
}

bool AsksForUnseenRequests(const admissionregistration::v1::RuleWithOperations& rule) {
  return Contains(rule.operations(), "CONNECT") || std::ranges::any_of(rule.rule().resources(), [](const auto& name) {
           return name == "pods/eviction" || name == "serviceaccounts/token" || name == "bindings" ||
                  name.ends_with("accessreviews") || name == "tokenreviews";
         });
}

}  // namespace skiff::apiserver
