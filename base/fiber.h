#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace boost::asio {
class io_context;
}

// Code that waits (for a sync, a webhook, a socket) is written as plain blocking calls. On a fiber such a call
// suspends only the fiber; on an ordinary thread it blocks the thread. Callers need not know which they are on.
//
// Two rules follow: never wait while holding a std::mutex (use FiberMutex), and never wait inside a catch block.
namespace skiff {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

inline Deadline After(std::chrono::nanoseconds delay) { return std::chrono::steady_clock::now() + delay; }

struct Fiber;

// One thread that runs fibers, each until it waits or ends. A fiber never moves to another loop.
class Loop {
 public:
  Loop();
  // Waits for every fiber to end, so their owners must have told them to.
  ~Loop();

  // Fibers start in the order in which they were spawned. Thread-safe.
  void Spawn(std::function<void()> body);

  // For sockets, whose completion handlers run on this loop's thread between fibers.
  boost::asio::io_context& context();

  // The loop of the calling fiber, or null on an ordinary thread.
  static Loop* Current();

  class Scheduler;

 private:
  std::unique_ptr<Scheduler> scheduler_;
};

// Wakes one waiter. A notice given while nobody waits is kept for the next wait, and several count as one.
// Any thread may notify. The waiter may destroy the signal as soon as a wait has returned true.
class Signal {
 public:
  void Notify();
  // False if the deadline came first.
  bool Wait(Deadline deadline = kNever);

 private:
  friend class Loop::Scheduler;
  void ResumeWaiter();

  std::mutex mutex_;
  std::condition_variable waiting_thread_;
  Fiber* waiting_fiber_ = nullptr;
  bool notified_ = false;
};

// A lock that may be held across a wait. First come, first served.
class FiberMutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
  std::deque<Signal*> waiters_;
  bool held_ = false;
};

// Counts running tasks so that their owner can wait for them. Thread-safe, with one waiter at a time.
class TaskGroup {
 public:
  ~TaskGroup() { Join(); }

  void Spawn(Loop& loop, std::function<void()> body);
  void Join();

 private:
  std::mutex mutex_;
  int running_ = 0;
  Signal* joiner_ = nullptr;
};

// Lets the loop's other fibers and its sockets have a turn.
void Yield();

void SleepUntil(Deadline deadline);

// Calls body(0) to body(count - 1), starting them in order, with at most `width` waiting at once: this is how
// many writes come to share one sync. Off a fiber they run one after another.
void ForEachConcurrently(size_t count, size_t width, const std::function<void(size_t)>& body);

}  // namespace skiff
