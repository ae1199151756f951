#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "storage/etcd/connection.h"
#include "storage/etcd/layout.h"

// A rewrite is larger than one of etcd's transactions, so it is cut into pieces, each a transaction:
//
//  1. Its author takes rewrite/lock, which keeps every other writer out.
//  2. It stages all pieces but the first as rewrite/piece/ID-N. Up to here the rewrite can be cancelled.
//  3. It sends the first, which commits the rewrite. From here on, any server can send the next piece.
//  4. The last piece removes the lock. Reflectors hold the pieces back until they see it.
//
// The lock's value, ID-N, names the piece that is due, and each piece requires that value. So a piece takes effect
// once, whoever sends it and however often, and it is always safe to take over from an author that seems to have died.
namespace skiff::storage::etcd {

// Thread-safe. Calls block the thread.
class Rewrites {
 public:
  Rewrites(Connection& connection, const Layout& layout) : connection_(connection), layout_(layout) {}

  // Step 1, after any rewrite that is under way.
  Result<> Lock(uint64_t id);
  // Steps 2 and 3. The ID is the receipt of each piece. After an error it may have been committed all the same.
  Result<> Commit(uint64_t id, std::span<const Mutation> changes, ClockMark clock);
  // Gives the lock up, unless the rewrite has been committed.
  Result<> Cancel(uint64_t id);
  // Sends what is left of a rewrite that has been committed, if there is one.
  Result<> Finish();

  // Waits until none is under way. One that has stalled is cancelled or finished.
  Result<> AwaitNone();
  // Whether etcd held only part of a rewrite's changes at that revision.
  Result<bool> HalfDoneAt(EtcdRevision revision);

 private:
  Result<> Release(const std::string& lock);
  std::string PieceKey(const std::string& lock) const { return layout_.rewrite() + "piece/" + lock; }

  Connection& connection_;
  const Layout& layout_;
};

}  // namespace skiff::storage::etcd
