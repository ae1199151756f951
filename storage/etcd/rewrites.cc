#include "storage/etcd/rewrites.h"

#include <chrono>
#include <set>
#include <string_view>
#include <thread>
#include <vector>

#include "base/log.h"

namespace skiff::storage::etcd {
namespace {

// Cancelling a rewrite whose author is only slow makes it fail, while helping to finish one does no harm.
constexpr std::chrono::seconds kCancelAfter(5);
constexpr std::chrono::seconds kFinishAfter(1);
constexpr std::chrono::milliseconds kLockPollPause(10);

std::string LockValue(uint64_t id, size_t due_piece) { return fmt::format("{}-{}", id, due_piece); }

bool IsCommitted(std::string_view lock) { return !lock.ends_with("-0"); }

// At least one. etcd refuses a transaction that changes a key twice.
std::vector<std::span<const Mutation>> CutIntoPieces(std::span<const Mutation> changes) {
  std::vector<std::span<const Mutation>> pieces;
  do {
    std::set<std::string_view> keys;
    size_t bytes = 0;
    for (const Mutation& change : changes) {
      bytes += BytesIn(change);
      const bool full = keys.size() == kGroupLimits.writes || (bytes > kGroupLimits.bytes && !keys.empty());
      if (full || !keys.insert(change.key).second) break;
    }
    pieces.push_back(changes.first(keys.size()));
    changes = changes.subspan(keys.size());
  } while (!changes.empty());
  return pieces;
}

}  // namespace

Result<> Rewrites::Lock(uint64_t id) {
  etcdserverpb::TxnRequest take;
  RequireAbsent(take, layout_.rewrite_lock());
  AddPut(take, layout_.rewrite_lock(), LockValue(id, 0));
  while (!SKIFF_TRY(connection_.Txn(take)).succeeded()) {
    const etcdserverpb::RangeResponse lock = SKIFF_TRY(connection_.Get(layout_.rewrite_lock()));
    if (!lock.kvs().empty() && lock.kvs(0).value() == LockValue(id, 0)) break;  // The first reply was lost.
    SKIFF_TRY(AwaitNone());
  }
  return {};
}

Result<> Rewrites::Commit(uint64_t id, std::span<const Mutation> changes, ClockMark clock) {
  const std::vector<std::span<const Mutation>> pieces = CutIntoPieces(changes);
  const auto encode = [&](size_t index) {
    const bool last = index + 1 == pieces.size();
    etcdserverpb::TxnRequest piece = layout_.EncodePiece(pieces[index], id, clock, last);
    RequireValue(piece, layout_.rewrite_lock(), LockValue(id, index));
    AddDelete(piece, PieceKey(LockValue(id, index)));
    if (last) {
      AddDelete(piece, layout_.rewrite_lock());
    } else {
      AddPut(piece, layout_.rewrite_lock(), LockValue(id, index + 1));
    }
    return piece;
  };
  const auto send = [&](const etcdserverpb::TxnRequest& transaction) -> Result<> {
    if (SKIFF_TRY(connection_.Txn(transaction)).succeeded()) return {};
    return Fail(Reason::kServiceUnavailable, "it stalled for {} s, and another server cancelled it",
                kCancelAfter.count());
  };
  for (size_t index = 1; index < pieces.size(); ++index) {
    etcdserverpb::TxnRequest stage;
    RequireValue(stage, layout_.rewrite_lock(), LockValue(id, 0));
    AddPut(stage, PieceKey(LockValue(id, index)), encode(index).SerializeAsString());
    AddPut(stage, layout_.rewrite_lock(), LockValue(id, 0));  // Shows those who wait that its author lives.
    SKIFF_TRY(send(stage));
  }
  return send(encode(0));
}

Result<> Rewrites::Cancel(uint64_t id) { return Release(LockValue(id, 0)); }

Result<> Rewrites::Release(const std::string& lock) {
  etcdserverpb::TxnRequest release;
  RequireValue(release, layout_.rewrite_lock(), lock);
  etcdserverpb::DeleteRangeRequest& removal = AddDelete(release, layout_.rewrite());
  removal.set_range_end(EndOfPrefix(layout_.rewrite()));
  const auto released = connection_.Txn(release);
  if (released.ok()) return {};
  if (!IsOverQuota(released.error())) return released.error();
  // Then no transaction can change the lock either, so it is enough to look.
  const etcdserverpb::RangeResponse held = SKIFF_TRY(connection_.Get(layout_.rewrite_lock()));
  if (!held.kvs().empty() && held.kvs(0).value() == lock) SKIFF_TRY(connection_.DeleteRange(removal));
  return {};
}

Result<> Rewrites::Finish() {
  while (true) {
    const etcdserverpb::RangeResponse lock = SKIFF_TRY(connection_.Get(layout_.rewrite_lock()));
    if (lock.kvs().empty() || !IsCommitted(lock.kvs(0).value())) return {};
    const std::string key = PieceKey(lock.kvs(0).value());
    const etcdserverpb::RangeResponse staged = SKIFF_TRY(connection_.Get(key, lock.header().revision()));
    etcdserverpb::TxnRequest piece;
    if (staged.kvs().empty() || !piece.ParseFromString(staged.kvs(0).value())) {
      return Fail(Reason::kInternalError, "{} is missing from etcd, or damaged: remove {}, and restore a backup", key,
                  layout_.rewrite_lock());
    }
    SKIFF_TRY(connection_.Txn(piece));
  }
}

Result<> Rewrites::AwaitNone() {
  EtcdRevision last_step = 0;
  Deadline stalled_at;
  while (true) {
    const etcdserverpb::RangeResponse response = SKIFF_TRY(connection_.Get(layout_.rewrite_lock()));
    if (response.kvs().empty()) return {};
    const etcdserverpb::KeyValue& lock = response.kvs(0);
    const bool committed = IsCommitted(lock.value());
    if (std::exchange(last_step, lock.mod_revision()) != lock.mod_revision()) {
      stalled_at = After(committed ? kFinishAfter : kCancelAfter);
    }
    if (std::chrono::steady_clock::now() < stalled_at) {
      std::this_thread::sleep_for(kLockPollPause);
      continue;
    }
    log::Warning("{} a restore that has stalled", committed ? "finishing" : "cancelling");
    const Result<> taken_over = committed ? Finish() : Release(lock.value());
    if (!taken_over.ok()) return Within("a restore is unfinished", taken_over.error());
  }
}

Result<bool> Rewrites::HalfDoneAt(EtcdRevision revision) {
  const etcdserverpb::RangeResponse lock = SKIFF_TRY(connection_.Get(layout_.rewrite_lock(), revision));
  return !lock.kvs().empty() && IsCommitted(lock.kvs(0).value());
}

}  // namespace skiff::storage::etcd
