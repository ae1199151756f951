#pragma once

#include <atomic>

#include "storage/etcd/barrier.h"
#include "storage/etcd/connection.h"

namespace skiff::storage::etcd {

// Knows whether etcd is over its quota, without polling it. Thread-safe.
class QuotaAlarm {
 public:
  explicit QuotaAlarm(Connection& connection) : connection_(connection) {}

  // Asks etcd, since the alarm may have been raised by another's write, or disarmed. Where etcd does not say, the last
  // write decides. Waits as base/fiber.h describes.
  Result<> Check() { return barrier_.Pass(); }
  void Set(bool raised);

 private:
  Result<> Ask();

  Connection& connection_;
  std::atomic<bool> raised_ = false;
  Barrier barrier_{[this] { return Ask(); }};
};

}  // namespace skiff::storage::etcd
