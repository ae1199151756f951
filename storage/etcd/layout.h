#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/etcd/rpc.pb.h"
#include "storage/replica.h"
#include "storage/write_queue.h"

// How a store lies in etcd, in format 1. Under the prefix:
//
//   format      The format's version.
//   data/KEY    One byte, the write's slot in its transaction, and then the value.
//   head        Empty, and written by every transaction: a reader that has seen its revision has seen everything.
//               Absent from the first removal that is made over etcd's quota until the next transaction.
//   fence/N     The receipt of the last transaction by a writer that drew the number N, with the cluster's clock.
//   fence/all   Written by a transaction that every other writer must see before it writes again.
//   claim/N     Empty, and written with each write that makes a claim of class N.
//   rewrite/    The lock and the staged pieces of a rewrite that is under way: see rewrites.h.
//
// One transaction carries a group of writes, which etcd gives one revision. A watch must be able to resume between any
// two, so the store's revision is etcd's times 100 plus the slot. Slots end at 99: three writes in etcd's revision 57
// are 5797, 5798 and 5799.
namespace skiff::storage::etcd {

using EtcdRevision = int64_t;

inline constexpr Revision kSlots = 100;
// Within etcd's default limits of 128 operations and 1.5 MiB.
inline constexpr WriteQueue::Limits kGroupLimits{.writes = kSlots, .bytes = 512 << 10};

constexpr Revision LastSlotOf(EtcdRevision revision) { return revision * kSlots + kSlots - 1; }

// The first key that sorts after all those with the prefix.
std::string EndOfPrefix(std::string prefix);

// What one of etcd's revisions did to the store.
struct Transaction {
  std::optional<uint64_t> receipt;  // Nothing unless skiff wrote it.
  std::vector<Commit> commits;
  std::optional<ClockMark> clock;
  etcdserverpb::SkiffReceipt::Part part = etcdserverpb::SkiffReceipt::GROUP;
  std::optional<bool> has_head;  // Nothing if it left the head alone.
};

// What a group of writes is sent with.
struct Envelope {
  uint8_t fence = 0;
  EtcdRevision seen = 0;  // The writes were checked against this revision or a later one.
  uint64_t receipt = 0;
  ClockMark clock;
  std::map<std::string, Revision> read;  // The keys that their preconditions name, as they were before those checks.
};

// Nothing unless these are the bytes of a receipt that has one.
std::optional<ClockMark> ClockInReceipt(const std::string& receipt);

void RequireAbsent(etcdserverpb::TxnRequest& transaction, std::string key);
void RequireValue(etcdserverpb::TxnRequest& transaction, std::string key, std::string value);
void AddPut(etcdserverpb::TxnRequest& transaction, std::string key, std::string value);
etcdserverpb::DeleteRangeRequest& AddDelete(etcdserverpb::TxnRequest& transaction, std::string key);

class Layout {
 public:
  explicit Layout(std::string prefix) : prefix_(std::move(prefix)), data_(prefix_ + "data/") {}

  const std::string& prefix() const { return prefix_; }
  const std::string& data() const { return data_; }
  std::string head() const { return prefix_ + "head"; }
  std::string format() const { return prefix_ + "format"; }
  std::string fences() const { return prefix_ + "fence/"; }
  std::string fence(uint8_t number) const { return fences() + std::to_string(number); }
  std::string rewrite() const { return prefix_ + "rewrite/"; }
  std::string rewrite_lock() const { return rewrite() + "lock"; }

  etcdserverpb::TxnRequest ClaimIfEmpty() const;

  // Each write of the group succeeds or fails by itself. The whole does nothing unless the writer's fence is unchanged
  // since `seen`, and it moves that fence: so however often it is sent, it takes effect once. Nor does it do anything
  // during a rewrite, or after one that has not been seen.
  etcdserverpb::TxnRequest Encode(const std::vector<PendingWrite*>& group, const Envelope& envelope) const;
  // Up to kSlots changes of a rewrite, to different keys. The caller adds the conditions.
  etcdserverpb::TxnRequest EncodePiece(std::span<const Mutation> changes, uint64_t receipt, ClockMark clock,
                                       bool last) const;

  Result<Commit> Decode(const etcdserverpb::KeyValue& stored) const;
  // The events must be all those of one revision.
  Result<Transaction> Decode(std::span<const etcdserverpb::Event* const> events) const;

 private:
  std::string common_fence() const { return fences() + "all"; }
  void AddChange(etcdserverpb::TxnRequest& transaction, const Mutation& change, char slot,
                 etcdserverpb::SkiffReceipt& receipt) const;
  // False if there are too many to write one by one.
  bool AddClaims(etcdserverpb::TxnRequest& swap, const Mutation& change, EtcdRevision seen) const;

  const std::string prefix_;
  const std::string data_;
};

}  // namespace skiff::storage::etcd
