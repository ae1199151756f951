#include "base/cancellation.h"

#include <utility>

#include "base/fiber_locals.h"

namespace skiff {

void Cancellation::Cancel() {
  const std::lock_guard lock(mutex_);
  if (cancelled_.exchange(true)) return;
  for (const std::function<void()>* hook : hooks_) (*hook)();
}

CancellationScope::CancellationScope(Cancellation& cancellation)
    : cancellation_(&cancellation), outer_(std::exchange(CurrentFiberLocals().cancellation, this)) {}

CancellationScope::CancellationScope(const CancellationScope* borrowed)
    : outer_(std::exchange(CurrentFiberLocals().cancellation, borrowed)) {}

CancellationScope::~CancellationScope() { CurrentFiberLocals().cancellation = outer_; }

const CancellationScope* CancellationScope::Current() { return CurrentFiberLocals().cancellation; }

CancellationHook::CancellationHook(std::function<void()> hook)
    : hook_(std::move(hook)), scope_(CancellationScope::Current()) {
  for (const CancellationScope* scope = scope_; scope != nullptr; scope = scope->outer_) {
    const std::lock_guard lock(scope->cancellation_->mutex_);
    scope->cancellation_->hooks_.insert(&hook_);
    if (scope->cancellation_->cancelled()) hook_();
  }
}

CancellationHook::~CancellationHook() {
  for (const CancellationScope* scope = scope_; scope != nullptr; scope = scope->outer_) {
    const std::lock_guard lock(scope->cancellation_->mutex_);
    scope->cancellation_->hooks_.erase(&hook_);
  }
}

bool Cancelled() {
  for (const CancellationScope* scope = CancellationScope::Current(); scope != nullptr; scope = scope->outer_) {
    if (scope->cancellation_->cancelled()) return true;
  }
  return false;
}

bool SleepUnlessCancelled(Deadline deadline) {
  Signal cancelled;
  const CancellationHook hook([&cancelled] { cancelled.Notify(); });
  return !cancelled.Wait(deadline);
}

}  // namespace skiff
