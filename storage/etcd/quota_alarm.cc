#include "storage/etcd/quota_alarm.h"

#include "base/log.h"

namespace skiff::storage::etcd {
namespace {

constexpr std::string_view kOverQuota =
    "etcd is over its quota, and takes only deletions: compact it, defragment it, and disarm its alarm";

}  // namespace

void QuotaAlarm::Set(bool raised) {
  if (!raised_.exchange(raised) && raised) log::Write(log::Level::kError, kOverQuota);
}

Result<> QuotaAlarm::Ask() {
  if (const Result<bool> raised = connection_.OverQuota(); raised.ok()) Set(*raised);
  if (raised_) return Fail(Reason::kServiceUnavailable, "{}", kOverQuota);
  return {};
}

}  // namespace skiff::storage::etcd
