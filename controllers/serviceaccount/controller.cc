#include "controllers/serviceaccount/controller.h"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "controllers/serviceaccount/plan.h"
#include "proto/authentication/v1/authentication.pb.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace {

// Its keys are the objects that it writes: ServiceAccounts, the ConfigMaps with the authority, and token Secrets.
class ServiceAccountController final : public Controller {
 public:
  explicit ServiceAccountController(const Context& context) : context_(context) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Namespace>()) {
      context_.queue.Add(KeyFor<core::v1::ServiceAccount>(object.name, kDefaultAccountName));
      context_.queue.Add(KeyFor<core::v1::ConfigMap>(object.name, kRootCaName));
    } else if (object.Is<core::v1::ConfigMap>() && object.name == kRootCaName) {
      context_.queue.Add(object.key());
    } else if (object.Is<core::v1::ServiceAccount>()) {
      NoticeAccount(object);
    } else if (object.Is<core::v1::Secret>()) {
      NoticeSecret(delta);
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* stored = context_.cache.Find(key);
    if (key.resource == &api::ResourceOf<core::v1::Secret>()) return stored ? ReconcileSecret(*stored, now) : Plan();
    if (key.resource == &api::ResourceOf<core::v1::ServiceAccount>()) return ReconcileAccount(key, stored);
    if (!IsActiveNamespace(key.namespace_name())) return {};
    return PlanRootCa(key.namespace_name(), stored, context_.options.root_ca);
  }

 private:
  bool IsActiveNamespace(std::string_view name) const {
    const Object* found = context_.cache.Find(KeyFor<core::v1::Namespace>("", name));
    return found != nullptr && !found->terminating;
  }

  void NoticeAccount(const Object& account) {
    if (account.name == kDefaultAccountName || deleted_secrets_.contains(account.key()))
      context_.queue.Add(account.key());
    const auto found = token_secrets_.find(account.key());
    if (found == token_secrets_.end()) return;
    for (const Key& secret : found->second) context_.queue.Add(secret);
  }

  void NoticeSecret(const Delta& delta) {
    for (const Object* secret : {delta.before, delta.after}) {
      const std::string account_name = secret != nullptr ? AccountNameOfSecret(*secret) : "";
      if (account_name.empty()) continue;
      const Key account = KeyFor<core::v1::ServiceAccount>(secret->namespace_name, account_name);
      std::set<Key>& secrets = token_secrets_[account];
      secrets.erase(secret->key());
      if (secret == delta.after) secrets.insert(secret->key());
      if (secrets.empty()) token_secrets_.erase(account);
      context_.queue.Add(secret->key());
      if (delta.after != nullptr) continue;
      deleted_secrets_[account].emplace(secret->name);
      context_.queue.Add(account);
    }
  }

  Plan ReconcileAccount(const Key& key, const Object* stored) {
    Plan plan;
    if (stored == nullptr) {
      if (key.name() == kDefaultAccountName && IsActiveNamespace(key.namespace_name()))
        plan = CreateDefaultAccount(key.namespace_name());
    } else if (const auto deleted = deleted_secrets_.find(key); deleted != deleted_secrets_.end()) {
      std::erase_if(deleted->second, [&](const std::string& name) {
        return context_.cache.Find(KeyFor<core::v1::Secret>(key.namespace_name(), name)) != nullptr;
      });
      plan = PlanAccountSecrets(stored->Decode<core::v1::ServiceAccount>(), deleted->second);
      if (!plan.stages.empty()) return plan;  // They are forgotten once the write shows.
    }
    deleted_secrets_.erase(key);
    return plan;
  }

  Plan ReconcileSecret(const Object& secret, Time now) const {
    const std::string account_name = AccountNameOfSecret(secret);
    if (account_name.empty()) return {};
    const Object* account = context_.cache.Find(KeyFor<core::v1::ServiceAccount>(secret.namespace_name, account_name));
    const auto issue = [this](client::Request request) -> Result<std::string> {
      const client::Response response = SKIFF_TRY(context_.read(std::move(request)));
      return api::Decode<authentication::v1::TokenRequest>(*response.object).status().token();
    };
    return PlanTokenSecret(secret.Decode<core::v1::Secret>(), account, context_.options.root_ca, issue, now);
  }

  const Context context_;
  // By ServiceAccount.
  std::map<Key, std::set<Key>> token_secrets_;
  std::map<Key, std::set<std::string>> deleted_secrets_;  // Which it may still list.
};

}  // namespace

std::unique_ptr<Controller> MakeServiceAccountController(const Context& context) {
  return std::make_unique<ServiceAccountController>(context);
}

}  // namespace skiff::controllers
