#pragma once

#include <cstdint>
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
//   fence/N     The receipt of the last transaction by a writer that drew the number N.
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
};

class Layout {
 public:
  explicit Layout(std::string prefix) : prefix_(std::move(prefix)), data_(prefix_ + "data/") {}

  const std::string& prefix() const { return prefix_; }
  const std::string& data() const { return data_; }
  std::string head() const { return prefix_ + "head"; }
  std::string format() const { return prefix_ + "format"; }

  etcdserverpb::TxnRequest ClaimIfEmpty() const;

  // Each write of the group succeeds or fails by itself. The whole does nothing unless the writer's fence is unchanged
  // since `seen`, and it moves that fence: so however often it is sent, it takes effect once.
  etcdserverpb::TxnRequest Encode(const std::vector<PendingWrite*>& group, uint8_t fence, EtcdRevision seen,
                                  uint64_t receipt) const;

  Result<Commit> Decode(const etcdserverpb::KeyValue& stored) const;
  // The events must be all those of one revision.
  Result<Transaction> Decode(std::span<const etcdserverpb::Event* const> events) const;

 private:
  const std::string prefix_;
  const std::string data_;
};

}  // namespace skiff::storage::etcd
