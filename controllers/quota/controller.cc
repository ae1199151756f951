#include "controllers/quota/controller.h"

#include <map>
#include <set>
#include <string>

#include "api/quota/ledger.h"
#include "controllers/quota/plan.h"

namespace skiff::controllers {
namespace {

// Walks a quota's namespace once, when the quota is new or its spec changes. After that it follows each change.
class QuotaController final : public Controller {
 public:
  explicit QuotaController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::ResourceQuota>()) {
      if (delta.before == nullptr || delta.after == nullptr || SpecBytes(*delta.before) != SpecBytes(*delta.after)) {
        accounts_.erase(object.key());
      }
      queue_.Add(object.key());
    }
    if (accounts_.empty()) return;
    for (auto at = accounts_.lower_bound(KeyFor<core::v1::ResourceQuota>(object.namespace_name, ""));
         at != accounts_.end() && at->first.namespace_name() == object.namespace_name; ++at) {
      if (at->second.Record(object, delta.after != nullptr)) queue_.Add(at->first);
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto quota = object->Decode<core::v1::ResourceQuota>();
    const auto [at, opened] = accounts_.try_emplace(key, quota.spec());
    Account& account = at->second;
    if (opened) {
      for (const Object* content : cache_.ContentsOf(key.namespace_name())) account.Record(*content, true);
    }
    Plan plan = PlanQuotaStatus(quota, account.ledger().Used(now));
    plan.again_at = account.ledger().NextLapse(now);
    return plan;
  }

 private:
  class Account {
   public:
    explicit Account(const core::v1::ResourceQuotaSpec& spec) : spec_(spec) {
      for (const auto& [name, limit] : spec.hard()) collections_.emplace(api::CollectionChargedFor(name));
    }

    // Whether the usage has changed.
    bool Record(const Object& object, bool exists) {
      if (!collections_.contains(object.resource->stored_as)) return false;
      return ledger_.Record(PathOf(object.resource->stored_as, object.name),
                            exists ? api::ChargeOf(spec_, *object.resource, *object.bytes) : api::QuotaCharge());
    }

    const api::QuotaLedger& ledger() const { return ledger_; }

   private:
    const core::v1::ResourceQuotaSpec spec_;
    std::set<std::string> collections_;  // Those that it limits.
    api::QuotaLedger ledger_;
  };

  const Cache& cache_;
  WorkQueue& queue_;
  std::map<Key, Account> accounts_;  // By quota.
};

}  // namespace

std::unique_ptr<Controller> MakeQuotaController(const Context& context) {
  return std::make_unique<QuotaController>(context);
}

}  // namespace skiff::controllers
