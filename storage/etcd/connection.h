#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "storage/etcd/etcd.h"
#include "storage/etcd/rpc.pb.h"

namespace skiff::storage::etcd {

// Calls to an etcd cluster. They go to one member until it fails, and then to the next. Thread-safe. Every call blocks
// its thread, so none may be made on a fiber.
class Connection {
 public:
  static Result<std::unique_ptr<Connection>> Open(const EtcdOptions& options);
  ~Connection();

  // These repeat a request that got no answer, so it must be safe to repeat. They fail with kTimeout once the patience
  // is spent, and with kExpired for a revision that has been compacted.
  Result<etcdserverpb::RangeResponse> Range(const etcdserverpb::RangeRequest& request);
  Result<etcdserverpb::TxnResponse> Txn(const etcdserverpb::TxnRequest& request);
  Result<> Compact(int64_t revision);

  // Passes on responses until `receive` fails or the stream breaks, and returns why.
  Error Watch(const etcdserverpb::WatchCreateRequest& request,
              const std::function<Result<>(const etcdserverpb::WatchResponse&)>& receive);
  // Breaks the stream, for when its member seems to have stalled.
  void InterruptWatch();

  // Makes every call fail, now and from now on.
  void Close();
  bool closed() const { return closed_; }

 private:
  struct Member;
  class Attempt;

  Connection(std::vector<Member> members, std::chrono::milliseconds patience);

  template <typename Response, typename Method, typename Request>
  Result<Response> Call(Method method, const Request& request, std::chrono::seconds timeout);

  const std::vector<Member> members_;
  const std::chrono::milliseconds patience_;
  std::atomic<size_t> current_ = 0;
  std::atomic<Deadline> give_up_at_ = kNever;  // Shared, so that calls queued behind a failure do not each wait anew.
  std::atomic<bool> closed_ = false;

  std::mutex mutex_;
  std::set<Attempt*> attempts_;
};

}  // namespace skiff::storage::etcd
