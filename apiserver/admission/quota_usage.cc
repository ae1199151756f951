#include "apiserver/admission/quota_usage.h"

#include "api/codec.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

std::string KeyOfQuota(const core::v1::ResourceQuota& quota) {
  return KeyOf(api::ResourceOf<core::v1::ResourceQuota>(), quota.metadata().namespace_(), quota.metadata().name());
}

}  // namespace

api::ResourceList QuotaUsage::Read(const core::v1::ResourceQuota& quota, const api::Resource& resource, Time now) {
  const std::lock_guard lock(mutex_);
  const storage::Revision revision = store_.revision();
  Account& account = accounts_[KeyOfQuota(quota)][resource.stored_as];
  if (!account.changes || account.spec != api::Encode(quota.spec()) || !CatchUp(account, quota, resource, revision)) {
    Open(account, quota, resource);
  }
  return account.ledger.Used(now);
}

void QuotaUsage::Forget(const core::v1::ResourceQuota& quota) {
  const std::lock_guard lock(mutex_);
  accounts_.erase(KeyOfQuota(quota));
}

void QuotaUsage::Open(Account& account, const core::v1::ResourceQuota& quota, const api::Resource& resource) {
  const std::string prefix = KeyPrefix(resource, quota.metadata().namespace_());
  const storage::Page page = store_.List({.prefix = prefix}).value();
  account = {api::Encode(quota.spec()), {}, store_.Watch(prefix, page.revision)};
  for (const storage::RecordPtr& record : page.records) {
    account.ledger.Record(record->key, api::ChargeOf(quota.spec(), resource, record->value));
  }
}

bool QuotaUsage::CatchUp(Account& account, const core::v1::ResourceQuota& quota, const api::Resource& resource,
                         storage::Revision revision) {
  while (account.changes->position() < revision) {
    const Result<std::vector<storage::Event>> events = account.changes->Next(Deadline());
    if (!events.ok()) return false;
    for (const storage::Event& event : *events) {
      account.ledger.Record(
          event.key(), event.after ? api::ChargeOf(quota.spec(), resource, event.after->value) : api::QuotaCharge());
    }
  }
  return true;
}

}  // namespace skiff::apiserver
