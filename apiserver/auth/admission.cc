#include "apiserver/auth/admission.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "api/object.h"
#include "api/status.h"
#include "apiserver/request/identities.h"
#include "base/log.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

// Null for a removal, or an object of another kind.
template <typename T>
const T* WrittenAs(const Change& change) {
  return change.resource.type.prototype == &T::default_instance() ? static_cast<const T*>(change.object) : nullptr;
}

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

class EscalationAdmission final : public Admission {
 public:
  explicit EscalationAdmission(std::shared_ptr<RbacAuthorizer> authorizer) : authorizer_(std::move(authorizer)) {}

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
    const Intent escalate{"escalate", kRbacGroup, change.resource.id.name, "", request.namespace_name, request.name};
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

class AggregationAdmission final : public Admission {
 public:
  void Committed(const Change& change) override {
    if (change.resource.type.prototype != &rbac::v1::ClusterRole::default_instance() || change.call.agent == kAgent)
      return;
    const auto roles = DecodeAllStored<rbac::v1::ClusterRole>(change.registry);
    for (const rbac::v1::ClusterRole& role : roles) {
      if (role.has_aggregation_rule() && !SameRules(role.rules(), EffectiveRules(role, roles)))
        Refresh(change, role.metadata().name());
    }
  }

 private:
  static constexpr std::string_view kAgent = "clusterrole-aggregation-controller";

  // In any order, so as not to fight with kube-controller-manager where that runs too.
  static bool SameRules(const PolicyRules& a, const PolicyRules& b) {
    return std::ranges::is_permutation(
        a, b, [](const auto& x, const auto& y) { return x.SerializeAsString() == y.SerializeAsString(); });
  }

  static void Refresh(const Change& cause, const std::string& name) {
    Registry& registry = cause.registry;
    Call call{ApiServerIdentity(),
              {.verb = client::Verb::kUpdate, .resource = cause.resource.id, .name = name},
              std::string(kAgent)};
    call.request.reason = "the roles that it aggregates changed";
    const auto written =
        registry.Edit(call, *registry.catalog().Find(cause.resource.id), [&](api::Message& object) -> Result<> {
          auto& role = static_cast<rbac::v1::ClusterRole&>(object);
          *role.mutable_rules() = EffectiveRules(role, DecodeAllStored<rbac::v1::ClusterRole>(registry));
          return {};
        });
    if (!written.ok()) log::Warning("cannot aggregate the ClusterRole {}: {}", name, written.error().message);
  }
};

class DefaultAccountAdmission final : public Admission {
 public:
  void Committed(const Change& change) override {
    if (const auto* space = WrittenAs<core::v1::Namespace>(change); space != nullptr && change.old == nullptr) {
      Provide(change.registry, space->metadata().name());
    } else if (change.object == nullptr && change.resource.stored_as == "serviceaccounts" &&
               change.call.request.name == "default") {
      Provide(change.registry, change.call.request.namespace_name);
    }
  }

 private:
  static void Provide(Registry& registry, const std::string& namespace_name) {
    core::v1::ServiceAccount account;
    account.mutable_metadata()->set_name("default");
    Call call{ApiServerIdentity(),
              {client::Verb::kCreate, api::ResourceOf<core::v1::ServiceAccount>().id, namespace_name},
              "skiff"};
    call.request.body = api::Encode(account);
    call.request.reason = "every namespace has a default ServiceAccount";
    const Result<client::Response> created = registry.Perform(call);
    // It is forbidden in a namespace that is being emptied.
    if (created.ok() || created.Is(Reason::kAlreadyExists) || created.Is(Reason::kForbidden) ||
        created.Is(Reason::kNotFound))
      return;
    log::Warning("cannot create the default ServiceAccount of {}: {}", namespace_name, created.error().message);
  }
};

}  // namespace

std::shared_ptr<Admission> EscalationCheck(std::shared_ptr<RbacAuthorizer> authorizer) {
  return std::make_shared<EscalationAdmission>(std::move(authorizer));
}

std::shared_ptr<Admission> RoleAggregation() { return std::make_shared<AggregationAdmission>(); }

std::shared_ptr<Admission> DefaultServiceAccounts() { return std::make_shared<DefaultAccountAdmission>(); }

}  // namespace skiff::apiserver
