#include <algorithm>
#include <set>

#include "api/object.h"
#include "api/wire.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/request/identities.h"
#include "base/log.h"

namespace skiff::apiserver {
namespace {

class RoleAggregationPlugin final : public AdmissionPlugin {
 public:
  void Committed(const Change& change) override {
    if (change.resource.type.prototype != &rbac::v1::ClusterRole::default_instance() || change.call.agent == kAgent)
      return;
    if (!TakesPart(change.registry, change.old) && !TakesPart(change.registry, change.object)) return;
    const auto roles = DecodeAllStored<rbac::v1::ClusterRole>(change.registry);
    for (const rbac::v1::ClusterRole& role : roles) {
      if (role.has_aggregation_rule() && !SameRules(role.rules(), EffectiveRules(role, roles)))
        Refresh(change, role.metadata().name());
    }
  }

 private:
  static constexpr std::string_view kAgent = "clusterrole-aggregation-controller";

  // Whether the role aggregates or is aggregated. Most are neither.
  static bool TakesPart(const Registry& registry, const api::Message* object) {
    const auto* role = static_cast<const rbac::v1::ClusterRole*>(object);
    if (role == nullptr || role->has_aggregation_rule()) return role != nullptr;
    const auto aggregates = [](std::string_view stored) {
      return api::wire::Find(stored, rbac::v1::ClusterRole::kAggregationRuleFieldNumber).number != 0;
    };
    return std::ranges::any_of(
        ReadWhere(registry.store(), api::ResourceOf<rbac::v1::ClusterRole>(), "aggregating", aggregates),
        [&](const Bytes& other) { return AggregatesRole(api::Decode<rbac::v1::ClusterRole>(*other), *role); });
  }

  // In any order, so as not to fight with kube-controller-manager where that runs too.
  static bool SameRules(const PolicyRules& a, const PolicyRules& b) {
    const auto encoded = [](const PolicyRules& rules) {
      std::multiset<std::string> all;
      for (const rbac::v1::PolicyRule& rule : rules) all.insert(rule.SerializeAsString());
      return all;
    };
    return encoded(a) == encoded(b);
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

}  // namespace

AdmissionPluginPtr RoleAggregation() { return std::make_shared<RoleAggregationPlugin>(); }

}  // namespace skiff::apiserver
