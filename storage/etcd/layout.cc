#include "storage/etcd/layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "storage/data_folder.h"

namespace skiff::storage::etcd {
namespace {

using etcdserverpb::Compare;
using etcdserverpb::TxnRequest;

Compare& Require(TxnRequest& transaction, std::string key, Compare::Relation relation, EtcdRevision revision) {
  Compare& compare = *transaction.add_compare();
  compare.set_key(std::move(key));
  compare.set_target(Compare::MOD);
  compare.set_result(relation);
  compare.set_mod_revision(revision);
  return compare;
}

void AddPut(TxnRequest& transaction, std::string key, std::string value) {
  etcdserverpb::PutRequest& put = *transaction.add_success()->mutable_request_put();
  put.set_key(std::move(key));
  put.set_value(std::move(value));
}

}  // namespace

std::string EndOfPrefix(std::string prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (prefix.empty()) return {'\0'};  // Which etcd reads as "no end".
  ++prefix.back();
  return prefix;
}

TxnRequest Layout::ClaimIfEmpty() const {
  TxnRequest transaction;
  Require(transaction, format(), Compare::EQUAL, 0);
  AddPut(transaction, format(), std::to_string(kFormatVersion));
  return transaction;
}

TxnRequest Layout::Encode(const std::vector<PendingWrite*>& group, uint8_t fence, EtcdRevision seen,
                          uint64_t receipt) const {
  TxnRequest transaction;
  etcdserverpb::SkiffReceipt written;
  written.set_id(receipt);
  auto slot = static_cast<char>(kSlots - group.size());
  for (const PendingWrite* write : group) {
    const auto& [key, expected, value, audit, guard] = write->mutation;
    TxnRequest& swap = *transaction.add_success()->mutable_request_txn();
    Require(swap, data_ + key, Compare::EQUAL, expected / kSlots);
    if (guard) {
      Require(swap, data_ + guard->prefix, Compare::LESS, guard->unchanged_since / kSlots + 1)
          .set_range_end(EndOfPrefix(data_ + guard->prefix));
    }
    if (value) {
      AddPut(swap, data_ + key, slot + *value);
    } else {
      swap.add_success()->mutable_request_delete_range()->set_key(data_ + key);
    }
    if (audit) {
      etcdserverpb::SkiffReceipt::Audit& entry = *written.add_audits();
      entry.set_key(key);
      entry.set_record(*audit);
    }
    ++slot;
  }
  const std::string fence_key = fmt::format("{}fence/{}", prefix_, fence);
  Require(transaction, fence_key, Compare::LESS, seen + 1);
  AddPut(transaction, fence_key, written.SerializeAsString());
  AddPut(transaction, head(), "");
  return transaction;
}

Result<Commit> Layout::Decode(const etcdserverpb::KeyValue& stored) const {
  const std::string& value = stored.value();
  if (value.empty() || static_cast<uint8_t>(value[0]) >= kSlots) {
    return Fail(Reason::kInternalError, "the key {} in etcd was not written by skiff", Printable(stored.key()));
  }
  return Commit{stored.mod_revision() * kSlots + value[0], stored.key().substr(data_.size()), value.substr(1)};
}

Result<Transaction> Layout::Decode(std::span<const etcdserverpb::Event* const> events) const {
  Transaction transaction;
  etcdserverpb::SkiffReceipt receipt;
  std::map<std::string_view, std::string_view> audits;
  // Backwards, which meets the receipt first. A removal has no value to carry its slot, so it takes the one before the
  // next write's: that is free, and every reader comes to the same.
  Revision next = LastSlotOf(events.back()->kv().mod_revision()) + 1;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const etcdserverpb::KeyValue& stored = (*event)->kv();
    const bool removed = (*event)->type() == etcdserverpb::Event::DELETE;
    if (stored.key().starts_with(data_)) {
      Commit commit{next - 1, stored.key().substr(data_.size())};
      if (!removed) commit = SKIFF_TRY(Decode(stored));
      if (const auto audit = audits.find(commit.key); audit != audits.end())
        commit.audit = Share(std::string(audit->second));
      next = commit.revision;
      transaction.commits.push_back(std::move(commit));
    } else if (!removed && !transaction.receipt && stored.key().starts_with(prefix_ + "fence/") &&
               receipt.ParseFromString(stored.value())) {
      transaction.receipt = receipt.id();
      for (const auto& entry : receipt.audits()) audits.emplace(entry.key(), entry.record());
    }
  }
  std::reverse(transaction.commits.begin(), transaction.commits.end());
  return transaction;
}

}  // namespace skiff::storage::etcd
