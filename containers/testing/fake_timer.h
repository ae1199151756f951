#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "containers/pod/timer.h"
#include "net/http/testing/served.h"

namespace skiff::containers {

// Stands still until a test moves it. Thread-safe.
class FakeTimer final : public Timer {
 public:
  Deadline Now() const override { return now_; }
  Time WallTime() const override {
    return Time(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1)) + Now().time_since_epoch();
  }

  bool Wait(Signal& signal, Deadline deadline) override {
    {
      const std::lock_guard lock(mutex_);
      if (deadline <= Now()) return false;
      waits_[&signal] = deadline;
      changed_.notify_all();
    }
    signal.Wait();
    const std::lock_guard lock(mutex_);
    return waits_.erase(&signal) > 0;
  }

  void Advance(Duration by) {
    const std::lock_guard lock(mutex_);
    now_ = Now() + by;
    std::erase_if(waits_, [this](const auto& wait) {
      if (wait.second <= Now()) wait.first->Notify();
      return wait.second <= Now();
    });
  }

  // Advances by `delay` once something waits for exactly that long. False if nothing comes to.
  bool Expire(Duration delay) {
    std::unique_lock lock(mutex_);
    const auto awaited = [&] {
      return std::ranges::any_of(waits_, [&](const auto& wait) { return wait.second == After(delay); });
    };
    if (!changed_.wait_until(lock, net::Eventually(), awaited)) return false;
    lock.unlock();
    Advance(delay);
    return true;
  }

 private:
  std::atomic<Deadline> now_ = Deadline();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Signal*, Deadline> waits_;
};

}  // namespace skiff::containers
