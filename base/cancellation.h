#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <unordered_set>

#include "base/fiber.h"

// Ends the waits of work that nobody wants any more, as a context does in Go. It is not passed from call to call: a
// scope puts it in force for the calling fiber, and the waits that can be long listen for it. Those are a client's
// sockets and calls, the controllers' conditions, and SleepUnlessCancelled. A write to the store is never cut short.
namespace skiff {

// Thread-safe.
class Cancellation {
 public:
  void Cancel();
  bool cancelled() const { return cancelled_; }

 private:
  friend class CancellationHook;

  std::mutex mutex_;
  std::unordered_set<const std::function<void()>*> hooks_;
  std::atomic<bool> cancelled_ = false;
};

class CancellationScope {
 public:
  // Adds to those that are in force.
  explicit CancellationScope(Cancellation& cancellation);
  // Replaces them by another fiber's, which must outlive this; or, given null, by none.
  explicit CancellationScope(const CancellationScope* borrowed);
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope();

  // Null if there is none.
  static const CancellationScope* Current();

 private:
  friend class CancellationHook;
  friend bool Cancelled();

  Cancellation* const cancellation_ = nullptr;
  const CancellationScope* const outer_;
};

// While this lives, cancelling the calling fiber's work calls `hook`: at once if that has happened, and else on any
// thread, perhaps more than once. It must not wait.
class CancellationHook {
 public:
  explicit CancellationHook(std::function<void()> hook);
  CancellationHook(const CancellationHook&) = delete;
  CancellationHook& operator=(const CancellationHook&) = delete;
  ~CancellationHook();

 private:
  const std::function<void()> hook_;
  const CancellationScope* const scope_;
};

// Whether the calling fiber's work is no longer wanted.
bool Cancelled();
// False if that came first.
bool SleepUnlessCancelled(Deadline deadline);

}  // namespace skiff
