#include "storage/etcd/barrier.h"

#include <utility>

namespace skiff::storage::etcd {

Barrier::~Barrier() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  arrived_.notify_one();
  thread_.join();
}

Result<> Barrier::Pass() {
  Waiter waiter;
  {
    const std::lock_guard lock(mutex_);
    waiters_.push_back(&waiter);
  }
  arrived_.notify_one();
  waiter.passed.Wait();
  return waiter.outcome;
}

void Barrier::Run() {
  while (true) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return closed_ || !waiters_.empty(); });
    if (waiters_.empty()) return;
    const std::vector<Waiter*> served = std::exchange(waiters_, {});
    lock.unlock();
    const Result<> outcome = round_trip_();
    for (Waiter* waiter : served) {
      waiter->outcome = outcome;
      waiter->passed.Notify();
    }
  }
}

}  // namespace skiff::storage::etcd
