#include "controllers/quota/plan.h"

#include <fmt/ranges.h>

#include "api/quota/evaluator.h"

namespace skiff::controllers {

Plan PlanQuotaStatus(core::v1::ResourceQuota quota, const api::ResourceList& used) {
  const api::ResourceList hard(quota.spec().hard());
  const api::ResourceList reported(quota.status().used());
  api::ResourceList counted;
  std::vector<std::string> changes;
  if (hard != api::ResourceList(quota.status().hard())) changes.emplace_back("its limits are new");
  for (const auto& [name, limit] : hard) {
    if (api::CollectionChargedFor(name).empty()) continue;
    counted[name] = used.Get(name);
    if (!reported.Has(name) || reported.Get(name) != used.Get(name)) {
      changes.push_back(fmt::format("{} is at {} of {}", name, used.Get(name).Text(), limit.Text()));
    }
  }
  if (changes.empty() && counted == reported) return {};
  if (changes.empty()) changes.emplace_back("it reports usage that it does not limit");
  *quota.mutable_status()->mutable_hard() = quota.spec().hard();
  *quota.mutable_status()->mutable_used() = counted.ToMap();
  return PlanOf(UpdateStatus(quota, fmt::to_string(fmt::join(changes, "; "))));
}

}  // namespace skiff::controllers
