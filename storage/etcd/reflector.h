#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "storage/etcd/connection.h"
#include "storage/etcd/layout.h"

namespace skiff::storage::etcd {

// Keeps a replica equal to what etcd holds: it reads everything once, and then follows one watch on a thread of its
// own. This process's writes reach the replica the same way as anyone's. Thread-safe; calls block the thread.
class Reflector {
 public:
  Reflector(Connection& connection, const Layout& layout, Replica& replica, std::chrono::milliseconds patience)
      : connection_(connection), layout_(layout), replica_(replica), patience_(patience) {}
  // The connection must have been closed.
  ~Reflector();

  // Starts up to `replay` revisions in the past, and returns once it has reached the present.
  Result<> Start(EtcdRevision replay);

  Result<> AwaitRevision(EtcdRevision revision);
  // Waits for all that etcd had committed when this was called.
  Result<> CatchUp();
  Result<> Health() const;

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
  Result<etcdserverpb::RangeResponse> ReadHead(EtcdRevision at = 0);
  Result<> Load(EtcdRevision at);
  void Follow();
  Result<> Receive(const etcdserverpb::WatchResponse& response);
  Result<> Apply(std::span<const etcdserverpb::Event* const> events);
  void SetHealth(const Result<>& health);
  EtcdRevision applied() const;

  Connection& connection_;
  const Layout& layout_;
  Replica& replica_;
  const std::chrono::milliseconds patience_;

  mutable std::mutex mutex_;
  std::condition_variable progressed_;
  EtcdRevision applied_ = 0;
  Result<> health_;
  std::optional<uint64_t> wanted_receipt_;
  Sighting sighting_;

  std::thread watch_thread_;
};

}  // namespace skiff::storage::etcd
