#include "storage/etcd/layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "storage/data_folder.h"

namespace skiff::storage::etcd {
namespace {

using etcdserverpb::Compare;
using etcdserverpb::SkiffReceipt;
using etcdserverpb::TxnRequest;

Compare& Require(TxnRequest& transaction, std::string key, Compare::Relation relation, EtcdRevision revision) {
  Compare& compare = *transaction.add_compare();
  compare.set_key(std::move(key));
  compare.set_target(Compare::MOD);
  compare.set_result(relation);
  compare.set_mod_revision(revision);
  return compare;
}

void RequireUnchanged(TxnRequest& transaction, std::string key, EtcdRevision since) {
  Require(transaction, std::move(key), Compare::LESS, since + 1);
}

void RequireAllUnchanged(TxnRequest& transaction, const std::string& prefix, EtcdRevision since) {
  Require(transaction, prefix, Compare::LESS, since + 1).set_range_end(EndOfPrefix(prefix));
}

SkiffReceipt NewReceipt(uint64_t id, ClockMark clock) {
  SkiffReceipt receipt;
  receipt.set_id(id);
  receipt.mutable_clock()->set_reached(clock.reached.time_since_epoch().count());
  receipt.mutable_clock()->set_offset(clock.offset.count());
  return receipt;
}

std::optional<ClockMark> ClockOf(const SkiffReceipt& receipt) {
  if (!receipt.has_clock()) return std::nullopt;
  return ClockMark{Time(Duration(receipt.clock().reached())), Duration(receipt.clock().offset())};
}

}  // namespace

std::optional<ClockMark> ClockInReceipt(const std::string& receipt) {
  SkiffReceipt parsed;
  return parsed.ParseFromString(receipt) ? ClockOf(parsed) : std::nullopt;
}

void RequireAbsent(TxnRequest& transaction, std::string key) {
  Require(transaction, std::move(key), Compare::EQUAL, 0);
}

void RequireValue(TxnRequest& transaction, std::string key, std::string value) {
  Compare& compare = *transaction.add_compare();
  compare.set_key(std::move(key));
  compare.set_target(Compare::VALUE);
  compare.set_value(std::move(value));
}

void AddPut(TxnRequest& transaction, std::string key, std::string value) {
  etcdserverpb::PutRequest& put = *transaction.add_success()->mutable_request_put();
  put.set_key(std::move(key));
  put.set_value(std::move(value));
}

etcdserverpb::DeleteRangeRequest& AddDelete(TxnRequest& transaction, std::string key) {
  etcdserverpb::DeleteRangeRequest& removal = *transaction.add_success()->mutable_request_delete_range();
  removal.set_key(std::move(key));
  return removal;
}

std::string EndOfPrefix(std::string prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (prefix.empty()) return {'\0'};  // Which etcd reads as "no end".
  ++prefix.back();
  return prefix;
}

TxnRequest Layout::ClaimIfEmpty() const {
  TxnRequest transaction;
  RequireAbsent(transaction, format());
  AddPut(transaction, format(), std::to_string(kFormatVersion));
  return transaction;
}

TxnRequest Layout::Encode(const std::vector<PendingWrite*>& group, const Envelope& envelope) const {
  TxnRequest transaction;
  SkiffReceipt receipt = NewReceipt(envelope.receipt, envelope.clock);
  auto slot = static_cast<char>(kSlots - group.size());
  bool claims_written = true;
  for (const PendingWrite* write : group) {
    const Mutation& change = write->mutation;
    TxnRequest& swap = *transaction.add_success()->mutable_request_txn();
    Require(swap, data_ + change.key, Compare::EQUAL, change.expected / kSlots);
    if (change.guard) RequireAllUnchanged(swap, data_ + change.guard->prefix, change.guard->unchanged_since / kSlots);
    for (const Precondition& precondition : change.preconditions) {
      if (precondition.key.empty()) continue;
      Require(swap, data_ + precondition.key, Compare::EQUAL, envelope.read.at(precondition.key) / kSlots);
    }
    claims_written &= AddClaims(swap, change, envelope.seen);
    AddChange(swap, change, slot++, receipt);
  }
  RequireAbsent(transaction, rewrite_lock());
  RequireUnchanged(transaction, common_fence(), envelope.seen);
  RequireUnchanged(transaction, fence(envelope.fence), envelope.seen);
  if (!claims_written) AddPut(transaction, common_fence(), "");
  AddPut(transaction, fence(envelope.fence), receipt.SerializeAsString());
  AddPut(transaction, head(), "");
  return transaction;
}

TxnRequest Layout::EncodePiece(std::span<const Mutation> changes, uint64_t receipt, ClockMark clock, bool last) const {
  TxnRequest transaction;
  SkiffReceipt written = NewReceipt(receipt, clock);
  written.set_part(last ? SkiffReceipt::LAST_PIECE : SkiffReceipt::PIECE);
  auto slot = static_cast<char>(kSlots - changes.size());
  for (const Mutation& change : changes) AddChange(transaction, change, slot++, written);
  AddPut(transaction, common_fence(), written.SerializeAsString());
  AddPut(transaction, head(), "");
  return transaction;
}

void Layout::AddChange(TxnRequest& transaction, const Mutation& change, char slot, SkiffReceipt& receipt) const {
  if (change.value) {
    AddPut(transaction, data_ + change.key, slot + *change.value);
  } else {
    AddDelete(transaction, data_ + change.key);
  }
  if (!change.audit) return;
  SkiffReceipt::Audit& entry = *receipt.add_audits();
  entry.set_key(change.key);
  entry.set_record(*change.audit);
}

bool Layout::AddClaims(TxnRequest& swap, const Mutation& change, EtcdRevision seen) const {
  // A full group leaves a write 25 of etcd's 128 operations, and it may need 6 for its other conditions.
  constexpr size_t kMaxClaims = 16;
  const std::set<size_t> classes = ClaimClassesOf(change);
  if (classes.size() > kMaxClaims) {
    RequireAllUnchanged(swap, prefix_ + "claim/", seen);
    return false;
  }
  for (const size_t number : classes) {
    const std::string key = fmt::format("{}claim/{}", prefix_, number);
    RequireUnchanged(swap, key, seen);
    AddPut(swap, key, "");
  }
  return true;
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
  SkiffReceipt receipt;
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
    } else if (stored.key() == head()) {
      transaction.has_head = !removed;
    } else if (!removed && !transaction.receipt && stored.key().starts_with(fences()) &&
               receipt.ParseFromString(stored.value())) {
      transaction.receipt = receipt.id();
      transaction.clock = ClockOf(receipt);
      transaction.part = receipt.part();
      for (const auto& entry : receipt.audits()) audits.emplace(entry.key(), entry.record());
    }
  }
  std::reverse(transaction.commits.begin(), transaction.commits.end());
  return transaction;
}

}  // namespace skiff::storage::etcd
