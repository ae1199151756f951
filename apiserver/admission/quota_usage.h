#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "api/quota/ledger.h"
#include "storage/store.h"

namespace skiff::apiserver {

// What the stored objects use of each quota, which unlike a quota's status never lags. It lists a collection once,
// and from then on reads only the changes since it was last asked. Thread-safe, and never waits.
class QuotaUsage {
 public:
  explicit QuotaUsage(storage::Store& store) : store_(store) {}

  // Of the objects of one resource.
  api::ResourceList Read(const core::v1::ResourceQuota& quota, const api::Resource& resource, Time now);
  void Forget(const core::v1::ResourceQuota& quota);

 private:
  struct Account {
    std::string spec;  // The one that the ledger was made for.
    api::QuotaLedger ledger;
    std::unique_ptr<storage::Cursor> changes;
  };

  void Open(Account& account, const core::v1::ResourceQuota& quota, const api::Resource& resource);
  // False if the changes have left the history.
  bool CatchUp(Account& account, const core::v1::ResourceQuota& quota, const api::Resource& resource,
               storage::Revision revision);

  storage::Store& store_;
  std::mutex mutex_;
  std::map<std::string, std::map<std::string, Account>> accounts_;  // By the quota's key, and then by stored_as.
};

}  // namespace skiff::apiserver
