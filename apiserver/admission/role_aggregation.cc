#include <algorithm>

#include "api/object.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/request/identities.h"
#include "base/log.h"

namespace skiff::apiserver {
namespace {

class RoleAggregationPlugin final : public AdmissionPlugin {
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

}  // namespace

AdmissionPluginPtr RoleAggregation() { return std::make_shared<RoleAggregationPlugin>(); }

}  // namespace skiff::apiserver
