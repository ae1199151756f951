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
  // One key, as of a revision or else now. No keys if it is absent.
  Result<etcdserverpb::RangeResponse> Get(const std::string& key, int64_t revision = 0);

  // Sent only once, since nothing makes it conditional. It is the one write that etcd takes while over its quota.
  Result<etcdserverpb::DeleteRangeResponse> DeleteRange(const etcdserverpb::DeleteRangeRequest& request);
  // Whether etcd has raised its alarm for that. Asks once, and briefly.
  Result<bool> OverQuota();

  // How long an answer may take before it is asked for again. It grows while answers are slow.
  std::chrono::milliseconds attempt_timeout() const { return attempt_timeout_; }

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
  Result<Response> Call(Method method, const Request& request, std::chrono::milliseconds least_timeout = {});

  const std::vector<Member> members_;
  const std::chrono::milliseconds patience_;
  std::atomic<size_t> current_ = 0;
  std::atomic<Deadline> give_up_at_ = kNever;  // Shared, so that calls queued behind a failure do not each wait anew.
  std::atomic<std::chrono::milliseconds> attempt_timeout_;
  std::atomic<bool> closed_ = false;

  std::mutex mutex_;
  std::set<Attempt*> attempts_;
};

// Whether etcd refused a call for being over its quota.
bool IsOverQuota(const Error& error);

}  // namespace skiff::storage::etcd
