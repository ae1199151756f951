#include "base/fiber.h"

#include <sanitizer/asan_interface.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <ctime>
#include <exception>
#include <map>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include "base/fiber_budget.h"
#include "base/fiber_locals.h"

namespace skiff {

// Tells AddressSanitizer which stack is in use, without which it reports false errors. Else it does nothing.
class StackSwitches {
 public:
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
  void Entering(const boost::context::stack_context& stack) {
    __sanitizer_start_switch_fiber(&loop_state_, static_cast<char*>(stack.sp) - stack.size, stack.size);
  }
  void Entered() { __sanitizer_finish_switch_fiber(fiber_state_, &loop_bottom_, &loop_size_); }
  void Leaving(bool for_good) {
    __sanitizer_start_switch_fiber(for_good ? nullptr : &fiber_state_, loop_bottom_, loop_size_);
  }
  void Left() { __sanitizer_finish_switch_fiber(loop_state_, nullptr, nullptr); }

 private:
  void* loop_state_ = nullptr;
  void* fiber_state_ = nullptr;
  const void* loop_bottom_ = nullptr;
  size_t loop_size_ = 0;
#else
  void Entering(const boost::context::stack_context& /*stack*/) {}
  void Entered() {}
  void Leaving(bool /*for_good*/) {}
  void Left() {}
#endif
};

struct Fiber {
  Loop::Scheduler& scheduler;
  std::function<void()> body;
  boost::context::fiber self;    // Where the fiber stopped, while it is suspended.
  boost::context::fiber caller;  // Where the scheduler stopped, while the fiber runs.
  boost::context::stack_context stack;
  StackSwitches switches;
  FiberLocals locals;
};

namespace {

thread_local Fiber* running_fiber = nullptr;
std::atomic<size_t> live_fibers = 0;
std::atomic<size_t> spare_stacks = 0;

// Adds this thread's CPU time to a count when it stops, and subtracts it when it starts.
void CountCpuTime(std::chrono::nanoseconds* count, int sign) {
  if (count == nullptr) return;
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  *count += sign * (std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec));
}

void SwitchCpuCount(std::chrono::nanoseconds* to) {
  CountCpuTime(std::exchange(CurrentFiberLocals().cpu_time, to), 1);
  CountCpuTime(to, -1);
}

// Sets a fiber's count of CPU time for as long as it lives.
class CpuCountScope {
 public:
  explicit CpuCountScope(std::chrono::nanoseconds* count) : outer_(CurrentFiberLocals().cpu_time) {
    SwitchCpuCount(count);
  }
  CpuCountScope(const CpuCountScope&) = delete;
  ~CpuCountScope() { SwitchCpuCount(outer_); }

 private:
  std::chrono::nanoseconds* const outer_;
};

void SuspendRunningFiber() {
  Fiber* fiber = running_fiber;
  CountCpuTime(fiber->locals.cpu_time, 1);
  fiber->switches.Leaving(/*for_good=*/false);
  fiber->caller = std::move(fiber->caller).resume();
  fiber->switches.Entered();
  CountCpuTime(fiber->locals.cpu_time, -1);
}

// Keeps the stacks of ended fibers, since mapping one costs more than most fibers' whole work.
class StackPool {
 public:
  // What Boost.Context takes by value as a stack allocator.
  struct Handle {
    StackPool* pool;
    Fiber* fiber;
    boost::context::stack_context allocate() const { return fiber->stack = pool->Take(); }
    void deallocate(boost::context::stack_context& stack) const { pool->Return(stack); }
  };

  ~StackPool() {
    for (boost::context::stack_context& stack : spare_) source_.deallocate(stack);
    spare_stacks -= spare_.size();
  }

 private:
  static constexpr size_t kMaxSpare = 256;

  boost::context::stack_context Take() {
    if (spare_.empty()) return source_.allocate();
    const boost::context::stack_context stack = spare_.back();
    spare_.pop_back();
    --spare_stacks;
    return stack;
  }

  void Return(boost::context::stack_context& stack) {
    // A fiber's outermost frames never return, and so never clear their marks.
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack.sp) - stack.size, stack.size);
    if (spare_.size() < kMaxSpare && spare_stacks < MaxFibers() / 8) {
      spare_.push_back(stack);
      ++spare_stacks;
    } else {
      source_.deallocate(stack);
    }
  }

  boost::context::protected_fixedsize_stack source_{kFiberStackBytes};
  std::vector<boost::context::stack_context> spare_;
};

}  // namespace

class Loop::Scheduler {
 public:
  using Timeouts = std::multimap<Deadline, Signal*>;

  explicit Scheduler(Loop& loop) : loop(loop), thread_([this] { context.run(); }) {}

  ~Scheduler() {
    std::unique_lock lock(mutex_);
    all_ended_.wait(lock, [this] { return alive_ == 0; });
    lock.unlock();
    context.stop();
    thread_.join();
  }

  void Start(std::function<void()> body) {
    auto* fiber = new Fiber{*this, std::move(body)};
    const std::lock_guard lock(mutex_);
    ++alive_;
    ++live_fibers;
    Enqueue(fiber);
  }

  void MakeReady(Fiber* fiber) {
    const std::lock_guard lock(mutex_);
    Enqueue(fiber);
  }

  // All waits share one timer, which is moved only for an earlier deadline: most waits then cost no system call.
  Timeouts::iterator AddTimeout(Deadline deadline, Signal* signal) {
    if (deadline < armed_for_) Arm(deadline);
    return timeouts_.emplace(deadline, signal);
  }

  void RemoveTimeout(Timeouts::iterator timeout) { timeouts_.erase(timeout); }

  Loop& loop;
  boost::asio::io_context context{1};

 private:
  void Enqueue(Fiber* fiber) {
    if (ready_.empty()) boost::asio::post(context, [this] { RunReady(); });
    ready_.push_back(fiber);
  }

  void RunReady() {
    {
      const std::lock_guard lock(mutex_);
      running_.swap(ready_);
    }
    for (Fiber* fiber : running_) Run(fiber);
    running_.clear();
  }

  bool GiveStack(Fiber* fiber) {
    try {
      fiber->self = {std::allocator_arg, StackPool::Handle{&stacks_, fiber}, [fiber](boost::context::fiber&& caller) {
                       fiber->switches.Entered();
                       fiber->caller = std::move(caller);
                       fiber->body();
                       fiber->body = nullptr;  // Its captures' destructors may wait.
                       fiber->switches.Leaving(/*for_good=*/true);
                       return std::move(fiber->caller);
                     }};
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  // With no memory for a stack, a fiber waits for another to end or for memory to be freed.
  void Postpone(Fiber* fiber) {
    stackless_.push_back(fiber);
    if (stackless_.size() > 1) return;
    retry_.expires_after(std::chrono::milliseconds(10));
    retry_.async_wait([this](boost::system::error_code /*never cancelled*/) {
      for (Fiber* waiting : std::exchange(stackless_, {})) Run(waiting);
    });
  }

  void Run(Fiber* fiber) {
    if (!fiber->self && (!stackless_.empty() || !GiveStack(fiber))) return Postpone(fiber);
    running_fiber = fiber;
    fiber->switches.Entering(fiber->stack);
    fiber->self = std::move(fiber->self).resume();
    fiber->switches.Left();
    running_fiber = nullptr;
    if (fiber->self) return;
    delete fiber;
    --live_fibers;
    const std::lock_guard lock(mutex_);
    if (--alive_ == 0) all_ended_.notify_all();
  }

  void Arm(Deadline deadline) {
    armed_for_ = deadline;
    timer_.expires_at(deadline);
    timer_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled) ExpireTimeouts();
    });
  }

  void ExpireTimeouts() {
    const auto pending = timeouts_.upper_bound(std::chrono::steady_clock::now());
    for (auto due = timeouts_.begin(); due != pending; ++due) {
      const std::lock_guard lock(due->second->mutex_);
      due->second->ResumeWaiter();
    }
    armed_for_ = kNever;
    if (pending != timeouts_.end()) Arm(pending->first);
  }

  std::mutex mutex_;
  std::condition_variable all_ended_;
  std::vector<Fiber*> ready_;  // Guarded by mutex_.
  size_t alive_ = 0;           // Guarded by mutex_.

  // Only the loop's thread touches these.
  std::vector<Fiber*> running_;
  StackPool stacks_;
  Timeouts timeouts_;
  boost::asio::steady_timer timer_{context};
  Deadline armed_for_ = kNever;
  std::vector<Fiber*> stackless_;
  boost::asio::steady_timer retry_{context};

  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_running_{context.get_executor()};
  std::thread thread_;
};

Loop::Loop() : scheduler_(std::make_unique<Scheduler>(*this)) {}

Loop::~Loop() = default;

void Loop::Spawn(std::function<void()> body) { scheduler_->Start(std::move(body)); }

boost::asio::io_context& Loop::context() { return scheduler_->context; }

Loop* Loop::Current() { return running_fiber != nullptr ? &running_fiber->scheduler.loop : nullptr; }

void Signal::Notify() {
  const std::lock_guard lock(mutex_);
  notified_ = true;
  ResumeWaiter();
  waiting_thread_.notify_one();
}

// The fiber may not have suspended yet. That is safe: only its own thread can resume it.
void Signal::ResumeWaiter() {
  if (Fiber* fiber = std::exchange(waiting_fiber_, nullptr)) fiber->scheduler.MakeReady(fiber);
}

bool Signal::Wait(Deadline deadline) {
  std::unique_lock lock(mutex_);
  Fiber* fiber = running_fiber;
  if (fiber == nullptr) {
    waiting_thread_.wait_until(lock, deadline, [this] { return notified_; });
  } else if (!notified_) {
    waiting_fiber_ = fiber;
    lock.unlock();
    if (deadline == kNever) {
      SuspendRunningFiber();
    } else {
      const auto timeout = fiber->scheduler.AddTimeout(deadline, this);
      SuspendRunningFiber();
      fiber->scheduler.RemoveTimeout(timeout);
    }
    lock.lock();
  }
  return std::exchange(notified_, false);
}

void FiberMutex::lock() {
  std::unique_lock guard(mutex_);
  if (!std::exchange(held_, true)) return;
  Signal handed_over;
  waiters_.push_back(&handed_over);
  guard.unlock();
  handed_over.Wait();
}

void FiberMutex::unlock() {
  std::unique_lock guard(mutex_);
  held_ = !waiters_.empty();
  if (!held_) return;
  Signal* next = waiters_.front();
  waiters_.pop_front();
  guard.unlock();
  next->Notify();
}

void TaskGroup::Spawn(Loop& loop, std::function<void()> body) {
  {
    const std::lock_guard lock(mutex_);
    ++running_;
  }
  const auto leave = [this] {
    std::unique_lock lock(mutex_);
    Signal* joiner = --running_ == 0 ? std::exchange(joiner_, nullptr) : nullptr;
    lock.unlock();
    if (joiner != nullptr) joiner->Notify();
  };
  try {
    loop.Spawn([leave, body = std::move(body)]() mutable {
      body();
      body = nullptr;  // What it captured may refer to the group's owner.
      leave();
    });
  } catch (const std::bad_alloc&) {
    leave();
    throw;
  }
}

void TaskGroup::Join() {
  std::unique_lock lock(mutex_);
  if (running_ == 0) return;
  Signal all_ended;
  joiner_ = &all_ended;
  lock.unlock();
  all_ended.Wait();
}

void Yield() {
  if (running_fiber == nullptr) return;
  running_fiber->scheduler.MakeReady(running_fiber);
  SuspendRunningFiber();
}

void SleepUntil(Deadline deadline) { Signal().Wait(deadline); }

void ForEachConcurrently(size_t count, size_t width, const std::function<void(size_t)>& body) {
  size_t next = 0;  // The workers share one thread.
  std::exception_ptr thrown;
  const auto work = [&] {
    try {
      while (next < count && !thrown) body(next++);
    } catch (...) {
      thrown = std::current_exception();
    }
  };
  const FiberLocals callers = CurrentFiberLocals();
  const auto help = [&] {
    CurrentFiberLocals().cancellation = callers.cancellation;
    const CpuCountScope counted(callers.cpu_time);
    work();
  };
  TaskGroup workers;
  if (Loop* loop = Loop::Current()) {
    for (size_t i = 1; i < std::min(count, width) && HasRoomForExtraFiber(); ++i) workers.Spawn(*loop, help);
  }
  work();
  workers.Join();
  if (thrown) std::rethrow_exception(thrown);
}

FiberLocals& CurrentFiberLocals() {
  thread_local FiberLocals of_thread;
  return running_fiber != nullptr ? running_fiber->locals : of_thread;
}

std::chrono::nanoseconds CpuTimeOf(const std::function<void()>& work) {
  std::chrono::nanoseconds count{};
  {
    const CpuCountScope counted(&count);
    work();
  }
  return count;
}

size_t MaxFibers() {
  static const size_t kMost = [] {
    // A stack and its guard page are two of the 65,530 mappings that Linux allows by default.
    rlim_t most = 24'000;
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
      rlimit limit{};
      if (getrlimit(resource, &limit) == 0) most = std::min<rlim_t>(most, limit.rlim_cur / 2 / kFiberStackBytes);
    }
    return most;
  }();
  return kMost;
}

bool HasRoomForFiber() { return live_fibers < MaxFibers(); }

bool HasRoomForExtraFiber() { return live_fibers < MaxFibers() * 15 / 16; }

}  // namespace skiff
