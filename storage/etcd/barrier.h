#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fiber.h"
#include "base/result.h"

namespace skiff::storage::etcd {

// Lets all callers who arrive during one round trip share the next, which runs on a thread of its own.
class Barrier {
 public:
  explicit Barrier(std::function<Result<>()> round_trip) : round_trip_(std::move(round_trip)) {}
  ~Barrier();

  // The outcome of a round trip that began after this call did. Waits as base/fiber.h describes.
  Result<> Pass();

 private:
  struct Waiter {
    Result<> outcome;
    Signal passed;
  };

  void Run();

  const std::function<Result<>()> round_trip_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Waiter*> waiters_;
  bool closed_ = false;
  std::thread thread_{[this] { Run(); }};
};

}  // namespace skiff::storage::etcd
