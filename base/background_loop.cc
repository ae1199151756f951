#include "base/background_loop.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <exception>

#include "base/cancellation.h"
#include "base/fiber_budget.h"

namespace skiff {
namespace {

thread_local bool on_background_loop = false;

// The kernel's struct sched_attr, which glibc does not declare.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t slice_nanoseconds = 0;
  uint64_t deadline = 0;
  uint64_t period = 0;
};

// From Linux 6.12, a thread that wakes takes the processor from one with a longer slice. SCHED_IDLE would yield more
// surely, but on a busy machine it starves while it holds locks that everybody needs.
void GiveWayToOtherThreads() {
  constexpr int kNicer = 5;
  constexpr int kNicest = 19;
  SchedulingAttributes attributes{.nice = std::min(getpriority(PRIO_PROCESS, 0) + kNicer, kNicest),
                                  .slice_nanoseconds = 20'000'000};
  syscall(SYS_sched_setattr, 0, &attributes, 0);  // Where this is refused, the thread merely competes as an equal.
}

}  // namespace

void BackgroundLoop::Run(const std::function<void()>& work) {
  if (IsCurrent() || !HasRoomForExtraFiber()) return work();
  std::call_once(started_, [this] {
    loop_.emplace().Spawn([] {
      on_background_loop = true;
      GiveWayToOtherThreads();
    });
  });
  const CancellationScope* const callers = CancellationScope::Current();
  std::exception_ptr thrown;
  Signal done;
  loop_->Spawn([&] {
    try {
      const CancellationScope scope(callers);
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
    done.Notify();
  });
  done.Wait();
  if (thrown) std::rethrow_exception(thrown);
}

bool BackgroundLoop::IsCurrent() { return on_background_loop; }

}  // namespace skiff
