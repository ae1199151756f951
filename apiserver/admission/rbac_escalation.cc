#include <fmt/ranges.h>

#include "api/object.h"
#include "api/status.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/request/identities.h"

namespace skiff::apiserver {
namespace {

// The garbage collector must be able to release any object, so a change to owners and finalizers grants nothing.
bool ChangesOnlyOwnership(const Change& change) {
  const auto essence = [](const api::Message& object) {
    meta::v1::ObjectMeta metadata = api::MetadataOf(object);
    metadata.clear_owner_references();
    metadata.clear_finalizers();
    metadata.clear_managed_fields();
    return api::WithMetadata(api::Encode(object), metadata);
  };
  return change.old != nullptr && essence(*change.old) == essence(*change.object);
}

PolicyRules RulesForEverything() {
  PolicyRules rules;
  rbac::v1::PolicyRule& rule = *rules.Add();
  rule.add_verbs("*");
  rule.add_api_groups("*");
  rule.add_resources("*");
  rule.add_non_resource_urls("*");
  return rules;
}

class EscalationPlugin final : public AdmissionPlugin {
 public:
  explicit EscalationPlugin(std::shared_ptr<RbacAuthorizer> authorizer) : authorizer_(std::move(authorizer)) {}

  Result<> Validate(const Change& change) override {
    if (change.resource.id.group != kRbacGroup || change.object == nullptr || IsAdministrator(change.call.user) ||
        ChangesOnlyOwnership(change)) {
      return {};
    }
    const std::shared_ptr<const RbacPolicy> policy = authorizer_->policy();
    if (const auto* binding = WrittenAs<rbac::v1::RoleBinding>(change))
      return CheckBinding(*policy, change, binding->role_ref());
    if (const auto* binding = WrittenAs<rbac::v1::ClusterRoleBinding>(change))
      return CheckBinding(*policy, change, binding->role_ref());

    const client::Request& request = change.call.request;
    const AuthorizerAttributes escalate{"escalate",  kRbacGroup, change.resource.id.name, "", request.namespace_name,
                                        request.name};
    if (policy->Allowing(change.call.user, escalate) != nullptr) return {};
    if (const auto* role = WrittenAs<rbac::v1::Role>(change)) return CheckHeld(*policy, change, role->rules());
    const auto& role = *WrittenAs<rbac::v1::ClusterRole>(change);
    // An aggregating role can come to hold anything.
    const auto* old = static_cast<const rbac::v1::ClusterRole*>(change.old);
    const bool aggregates = role.has_aggregation_rule() || (old != nullptr && old->has_aggregation_rule());
    return CheckHeld(*policy, change, aggregates ? RulesForEverything() : role.rules());
  }

 private:
  static Result<> CheckHeld(const RbacPolicy& policy, const Change& change, const PolicyRules& rules) {
    const client::Identity& user = change.call.user;
    const std::optional<std::string> lacking = policy.NotHeld(user, change.call.request.namespace_name, rules);
    if (!lacking) return {};
    return api::Forbidden(
        change.resource.id, api::MetadataOf(*change.object).name(),
        fmt::format("user {:?} (groups={}) is attempting to grant RBAC permissions not currently held: {}", user.name,
                    user.groups, *lacking));
  }

  static Result<> CheckBinding(const RbacPolicy& policy, const Change& change, const rbac::v1::RoleRef& role) {
    const std::string& namespace_name = change.call.request.namespace_name;
    const std::string roles = role.kind() == "Role" ? "roles" : "clusterroles";
    if (policy.Allowing(change.call.user, {"bind", kRbacGroup, roles, "", namespace_name, role.name()}) != nullptr)
      return {};
    const PolicyRules* rules = policy.RulesOf(role, namespace_name);
    if (rules == nullptr) return api::NotFound({std::string(kRbacGroup), "v1", roles}, role.name());
    return CheckHeld(policy, change, *rules);
  }

  const std::shared_ptr<RbacAuthorizer> authorizer_;
};

}  // namespace

AdmissionPluginPtr EscalationCheck(std::shared_ptr<RbacAuthorizer> authorizer) {
  return std::make_shared<EscalationPlugin>(std::move(authorizer));
}

}  // namespace skiff::apiserver
