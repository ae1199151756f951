#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "base/background_loop.h"

namespace skiff::apiserver {

// The loops that heavy requests run on. An owner gets only a few of them, so the system shares the processors among
// owners, and one's work does not queue behind another's. Thread-safe.
class BackgroundPool {
 public:
  explicit BackgroundPool(size_t loops_for_each_owner);

  // Both as BackgroundLoop::Run.
  void Run(uint64_t owner, const std::function<void()>& work);
  // For work that holds much memory once it has begun, so that only a few begin at once. When it is next in line,
  // `earliest` is asked how much longer it must wait.
  void RunInTurn(uint64_t owner, const std::function<Deadline()>& earliest, const std::function<void()>& work);

 private:
  struct Worker {
    // Guarded by the pool's mutex.
    uint64_t owner = 0;
    size_t load = 0;

    // For the loop's own fibers.
    FiberMutex entrance;
    Signal left;
    size_t begun = 0;

    BackgroundLoop loop;
  };

  // However busy five owners are, so many loops are left.
  static constexpr size_t kLoopsForOthers = 4;

  Worker& Choose(uint64_t owner);
  void RunOnWorker(uint64_t owner, const std::function<void(Worker&)>& work);

  const size_t loops_for_each_owner_;
  std::mutex mutex_;
  std::deque<Worker> workers_;
};

}  // namespace skiff::apiserver
