// A quota is in force once its status has limits, as on Kubernetes, so nothing is refused where no quota controller
// runs.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "api/status.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/admission/quota_usage.h"
#include "apiserver/kinds/pod_subresources.h"
#include "apiserver/registry/keys.h"
#include "apiserver/request/identities.h"
#include "base/log.h"

namespace skiff::apiserver {
namespace {

// What a change asks of one quota.
struct QuotaDemand {
  core::v1::ResourceQuota quota;
  api::ResourceList requested;  // The increases, of what the quota limits and of what it does not.
};

bool LimitsCollection(const core::v1::ResourceQuota& quota, const api::Resource& resource) {
  const api::QuantityMap& hard = quota.status().hard();
  return std::any_of(hard.begin(), hard.end(),
                     [&](const auto& limit) { return api::CollectionChargedFor(limit.first) == resource.stored_as; });
}

api::ResourceList QuotaIncrease(const core::v1::ResourceQuotaSpec& quota, const Change& change) {
  api::ResourceList delta = api::ChargeOf(quota, change.resource, *change.object).usage;
  if (change.old != nullptr) delta -= api::ChargeOf(quota, change.resource, *change.old).usage;
  api::ResourceList increase;
  for (const auto& [name, amount] : delta) {
    if (amount > api::ResourceQuantity()) increase[name] = amount;
  }
  return increase;
}

std::vector<QuotaDemand> QuotaDemandsOf(const Change& change) {
  const client::Request& request = change.call.request;
  std::vector<QuotaDemand> demands;
  const bool may_use_more = request.subresource.empty() || request.subresource == kResizeSubresource;
  if (change.object == nullptr || !change.resource.namespaced || !may_use_more) return demands;
  for (const Bytes& bytes :
       change.registry.ReadAll(api::ResourceOf<core::v1::ResourceQuota>(), request.namespace_name)) {
    auto quota = api::Decode<core::v1::ResourceQuota>(api::WithoutManagedFields(*bytes));
    if (!LimitsCollection(quota, change.resource)) continue;
    api::ResourceList requested = QuotaIncrease(quota.spec(), change);
    if (!requested.empty()) demands.push_back({std::move(quota), std::move(requested)});
  }
  return demands;
}

// Why the quota refuses the demand. Empty if it does not.
std::string QuotaObjection(const QuotaDemand& demand, const api::ResourceList& used, const api::Message& object) {
  const std::string& quota = demand.quota.metadata().name();
  const api::ResourceList hard(demand.quota.status().hard());
  if (const std::vector<std::string> lines = api::UnspecifiedResources(hard, object); !lines.empty()) {
    return fmt::format("failed quota: {}: must specify {}", quota, fmt::join(lines, "; "));
  }
  std::vector<std::string> exceeded;
  for (const auto& [name, amount] : demand.requested) {
    if (hard.Has(name) && used.Get(name) + amount > hard.Get(name)) exceeded.push_back(name);
  }
  if (exceeded.empty()) return "";
  const auto shown = [&](const api::ResourceList& amounts) {
    std::vector<std::string> terms;
    for (const std::string& name : exceeded) terms.push_back(name + '=' + amounts.Get(name).Text());
    return fmt::to_string(fmt::join(terms, ","));
  };
  return fmt::format("exceeded quota: {}, requested: {}, used: {}, limited: {}", quota, shown(demand.requested),
                     shown(used), shown(hard));
}

// Changes that ask something of a quota take turns from the check to the commit, and each is checked against what is
// stored. So none overdraws it, and one that is not stored leaves nothing to refund.
class ResourceQuotaPlugin final : public AdmissionPlugin {
 public:
  explicit ResourceQuotaPlugin(Registry& registry) : usage_(registry.store()) {}

  Result<Reservation> Reserve(Change& change) override {
    std::vector<QuotaDemand> demands = QuotaDemandsOf(change);
    if (demands.empty()) return Reservation();
    const std::string collection = KeyPrefix(change.resource, change.call.request.namespace_name);
    Reservation turn(turns_[Fingerprint(collection) % turns_.size()]);
    auto check = [this, &change, demands = std::move(demands)] { return CheckDemands(demands, change); };
    SKIFF_TRY(check());
    // The turn holds up only this server.
    if (change.registry.options().shared_store) {
      change.preconditions.push_back({.check = std::move(check), .claims = {"quota " + collection}});
    }
    return turn;
  }

  void Committed(const Change& change) override {
    if (change.object == nullptr) {
      if (const auto* gone = dynamic_cast<const core::v1::ResourceQuota*>(change.old)) usage_.Forget(*gone);
    }
    for (const QuotaDemand& demand : QuotaDemandsOf(change)) ReportUsage(demand, change);
  }

 private:
  Result<> CheckDemands(const std::vector<QuotaDemand>& demands, const Change& change) {
    for (const QuotaDemand& demand : demands) {
      const api::ResourceList used = usage_.Read(demand.quota, change.resource, change.registry.clock().Now());
      if (const std::string why = QuotaObjection(demand, used, *change.object); !why.empty()) {
        return api::Forbidden(change.resource.id, api::MetadataOf(*change.object).name(), why);
      }
    }
    return {};
  }

  // So that the status shows a charge by the time that the client hears of its write.
  void ReportUsage(const QuotaDemand& demand, const Change& cause) {
    Registry& registry = cause.registry;
    const api::ResourceId& quotas = api::ResourceOf<core::v1::ResourceQuota>().id;
    const meta::v1::ObjectMeta& metadata = demand.quota.metadata();
    Call call{ApiServerIdentity(),
              {client::Verb::kUpdate, quotas, metadata.namespace_(), metadata.name(), "status"},
              "skiff"};
    call.request.reason =
        fmt::format("it is charged for {} {}", cause.resource.singular, api::MetadataOf(*cause.object).name());
    const auto written = registry.Edit(call, *registry.catalog().Find(quotas), [&](api::Message& object) -> Result<> {
      auto& quota = static_cast<core::v1::ResourceQuota&>(object);
      const api::ResourceList used = usage_.Read(quota, cause.resource, registry.clock().Now());
      for (const auto& [name, amount] : demand.requested) {
        if (quota.status().hard().contains(name))
          (*quota.mutable_status()->mutable_used())[name].set_text(used.Get(name).Text());
      }
      return {};
    });
    if (!written.ok() && !written.Is(Reason::kNotFound)) {
      log::Warning("cannot report the usage of the ResourceQuota {}: {}", metadata.name(), written.error().message);
    }
  }

  QuotaUsage usage_;
  std::array<FiberMutex, 32> turns_;  // Shared out among the collections of all namespaces.
};

}  // namespace

AdmissionPluginPtr ResourceQuotaAdmission(Registry& registry) {
  return std::make_shared<ResourceQuotaPlugin>(registry);
}

}  // namespace skiff::apiserver
