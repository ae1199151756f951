#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "storage/etcd/connection.h"
#include "storage/etcd/layout.h"
#include "storage/etcd/rewrites.h"

namespace skiff::storage::etcd {

// Keeps a replica equal to what etcd holds: it reads everything once, and then follows one watch on a thread of its
// own. This process's writes reach the replica the same way as anyone's. Thread-safe; calls block the thread.
class Reflector {
 public:
  Reflector(Connection& connection, const Layout& layout, Replica& replica, std::chrono::milliseconds patience)
      : connection_(connection), layout_(layout), replica_(replica), patience_(patience) {}
  // The connection must have been closed.
  ~Reflector();

  // Starts up to `replay` revisions in the past, unless those take over `replay_time` to read, and returns once it
  // has reached the present.
  Result<> Start(EtcdRevision replay, std::chrono::milliseconds replay_time);

  Result<> AwaitRevision(EtcdRevision revision);
  // Waits for all that etcd had committed when this was called.
  Result<> CatchUp();
  Result<> Health() const;
  // Whether it holds back the pieces of a rewrite whose last one has not come.
  bool amid_rewrite() const { return amid_rewrite_; }

  // What became of one transaction.
  struct Sighting {
    std::optional<std::vector<Event>> changes;  // Nothing unless it was committed.
    EtcdRevision searched_to = 0;
    bool maybe_missed = false;  // Some revisions were skipped.
  };
  // Looks out for this receipt from now on, and no longer for the previous one.
  void LookFor(uint64_t receipt);
  Sighting sighting() const;

 private:
  // How far the store had come at one of etcd's revisions.
  struct Head {
    EtcdRevision read_at = 0;
    EtcdRevision last_transaction = 0;
    std::optional<size_t> keys_left;  // If removals may have followed that, over etcd's quota.
  };

  Result<Head> ReadHead(EtcdRevision at = 0);
  Result<> ReadRange(const std::string& prefix, EtcdRevision at,
                     const std::function<Result<>(const etcdserverpb::KeyValue&)>& visit);
  Result<> Load(EtcdRevision at);
  Result<> LoadPresent();
  Result<> CheckReplayTime() const;
  // `reached` is called with the lock held.
  Result<> Await(EtcdRevision revision, const std::function<bool()>& reached);
  void Follow();
  Result<> Receive(const etcdserverpb::WatchResponse& response);
  Result<> Apply(std::span<const etcdserverpb::Event* const> events);
  bool IsForeign(const Transaction& transaction) const;
  void SetHealth(const Result<>& health);
  EtcdRevision applied() const;

  Connection& connection_;
  const Layout& layout_;
  Replica& replica_;
  const std::chrono::milliseconds patience_;
  Rewrites rewrites_{connection_, layout_};
  std::atomic<Deadline> replay_until_ = kNever;
  std::atomic<bool> amid_rewrite_ = false;

  // Only the watch's thread touches these, once it runs.
  std::vector<etcdserverpb::Event> unfinished_;  // Of a revision that the next fragment may go on with.
  std::vector<Commit> held_back_;
  bool has_head_ = true;

  mutable std::mutex mutex_;
  std::condition_variable progressed_;
  EtcdRevision applied_ = 0;
  uint64_t signs_of_life_ = 0;  // Counts the responses that brought events.
  Result<> health_;
  std::optional<uint64_t> wanted_receipt_;
  Sighting sighting_;

  std::thread watch_thread_;
};

}  // namespace skiff::storage::etcd
