#include "apiserver/flowcontrol/background_pool.h"

#include <absl/cleanup/cleanup.h>

#include <chrono>

namespace skiff::apiserver {

BackgroundPool::BackgroundPool(size_t loops_for_each_owner)
    : loops_for_each_owner_(loops_for_each_owner), workers_(5 * loops_for_each_owner + kLoopsForOthers) {}

BackgroundPool::Worker& BackgroundPool::Choose(uint64_t owner) {
  const std::lock_guard lock(mutex_);
  Worker* least = &workers_.front();
  Worker* least_of_own = nullptr;
  size_t owned = 0;
  for (Worker& worker : workers_) {
    if (worker.load < least->load) least = &worker;
    if (worker.load == 0 || worker.owner != owner) continue;
    ++owned;
    if (least_of_own == nullptr || worker.load < least_of_own->load) least_of_own = &worker;
  }
  const bool may_spread = least->load == 0 && owned < loops_for_each_owner_;
  Worker& chosen = may_spread || least_of_own == nullptr ? *least : *least_of_own;
  if (chosen.load++ == 0) chosen.owner = owner;
  return chosen;
}

void BackgroundPool::RunOnWorker(uint64_t owner, const std::function<void(Worker&)>& work) {
  Worker& worker = Choose(owner);
  const absl::Cleanup unload = [&] {
    const std::lock_guard lock(mutex_);
    --worker.load;
  };
  worker.loop.Run([&] { work(worker); });
}

void BackgroundPool::Run(uint64_t owner, const std::function<void()>& work) {
  RunOnWorker(owner, [&](Worker& /*worker*/) { work(); });
}

void BackgroundPool::RunInTurn(uint64_t owner, const std::function<Deadline()>& earliest,
                               const std::function<void()>& work) {
  constexpr size_t kBegunAtOnce = 4;
  // Those that have begun may be waiting for a webhook, which may in turn be waiting for this one.
  constexpr std::chrono::milliseconds kPatience(100);
  const Loop* const callers = Loop::Current();
  RunOnWorker(owner, [&](Worker& worker) {
    if (Loop::Current() == callers) return work();  // It runs in place.
    {
      const std::lock_guard in_order(worker.entrance);
      const Deadline deadline = After(kPatience);
      while (worker.begun >= kBegunAtOnce && worker.left.Wait(deadline)) continue;
      if (const Deadline turn = earliest(); turn > After({})) SleepUntil(turn);
      ++worker.begun;
    }
    const absl::Cleanup leave = [&worker] {
      --worker.begun;
      worker.left.Notify();
    };
    work();
  });
}

}  // namespace skiff::apiserver
