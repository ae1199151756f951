#include "proto/rbac/v1/rbac.pb.h"

#include "apiserver/kinds/strategies.h"

namespace skiff::apiserver {
namespace {

constexpr std::string_view kRbacGroupName = "rbac.authorization.k8s.io";

void ValidatePolicyRule(const rbac::v1::PolicyRule& rule, bool namespaced, const FieldPath& at) {
  if (rule.verbs().empty()) at("verbs").Required("verbs must contain at least one value");
  if (rule.non_resource_urls().empty()) {
    if (rule.api_groups().empty()) at("apiGroups").Required("resource rules must supply at least one api group");
    if (rule.resources().empty()) at("resources").Required("resource rules must supply at least one resource");
    return;
  }
  if (namespaced) at("nonResourceURLs").Invalid("namespaced rules cannot apply to non-resource URLs");
  if (!rule.api_groups().empty() || !rule.resources().empty() || !rule.resource_names().empty()) {
    at("nonResourceURLs").Invalid("a rule applies to resources or to non-resource URLs, not both");
  }
}

void ValidateBindingSubject(const rbac::v1::Subject& subject, bool namespaced, const FieldPath& at) {
  at("name").Present(subject.name());
  if (!at("kind").OneOf(subject.kind(), {"ServiceAccount", "User", "Group"})) return;
  const bool account = subject.kind() == "ServiceAccount";
  at("apiGroup").OneOf(subject.api_group(), {account ? "" : kRbacGroupName});
  if (!account) return;
  at("name").EmptyOr(subject.name(), api::CheckDnsSubdomain);
  if (!namespaced) at("namespace").Present(subject.namespace_());
}

template <typename T>
class RoleStrategy final : public TypedStrategy<T> {
 public:
  RoleStrategy() : TypedStrategy<T>({.create_on_update = true}, api::CheckPathSegment) {}

 private:
  void Check(const T& role, const FieldPath& root) const override {
    constexpr bool kNamespaced = std::is_same_v<T, rbac::v1::Role>;
    ForEachAt(role.rules(), root, "rules",
              [](const auto& rule, const FieldPath& at) { ValidatePolicyRule(rule, kNamespaced, at); });
    if constexpr (!kNamespaced) {
      const auto& selectors = role.aggregation_rule().cluster_role_selectors();
      if (role.has_aggregation_rule() && selectors.empty()) root("aggregationRule.clusterRoleSelectors").Required();
      ForEachAt(selectors, root, "aggregationRule.clusterRoleSelectors", ValidateLabelSelector);
    }
  }
};

template <typename T>
class RoleBindingStrategy final : public TypedStrategy<T> {
 public:
  RoleBindingStrategy() : TypedStrategy<T>({.create_on_update = true}, api::CheckPathSegment) {}

 private:
  static constexpr bool kNamespaced = std::is_same_v<T, rbac::v1::RoleBinding>;

  void SetDefaults(T& binding) const override {
    FillIn(binding.mutable_role_ref()->mutable_api_group(), kRbacGroupName);
    for (rbac::v1::Subject& subject : *binding.mutable_subjects()) {
      if (subject.kind() == "User" || subject.kind() == "Group") FillIn(subject.mutable_api_group(), kRbacGroupName);
    }
  }

  void Check(const T& binding, const FieldPath& root) const override {
    const rbac::v1::RoleRef& role = binding.role_ref();
    root("roleRef.apiGroup").OneOf(role.api_group(), {kRbacGroupName});
    if constexpr (kNamespaced) {
      root("roleRef.kind").OneOf(role.kind(), {"Role", "ClusterRole"});
    } else {
      root("roleRef.kind").OneOf(role.kind(), {"ClusterRole"});
    }
    root("roleRef.name").PresentAnd(role.name(), api::CheckPathSegment);
    ForEachAt(binding.subjects(), root, "subjects",
              [](const auto& subject, const FieldPath& at) { ValidateBindingSubject(subject, kNamespaced, at); });
  }

  void CheckUpdate(const T& binding, const T& old, const FieldPath& root) const override {
    if (!SameMessage(binding.role_ref(), old.role_ref())) root("roleRef").Invalid("cannot change roleRef");
  }
};

}  // namespace

StrategyPtr RbacStrategies(const api::Resource& resource) {
  return StrategyAmong<RoleStrategy<rbac::v1::Role>, RoleStrategy<rbac::v1::ClusterRole>,
                       RoleBindingStrategy<rbac::v1::RoleBinding>, RoleBindingStrategy<rbac::v1::ClusterRoleBinding>>(
      resource);
}

}  // namespace skiff::apiserver
