#include "base/background_loop.h"

#include <exception>

#include "base/cancellation.h"
#include "base/fiber_budget.h"
#include "base/platform.h"

namespace skiff {
namespace {

thread_local bool on_background_loop = false;

}  // namespace

void BackgroundLoop::Run(const std::function<void()>& work) {
  if (IsCurrent() || !HasRoomForExtraFiber()) return work();
  std::call_once(started_, [this] {
    loop_.emplace().Spawn([] {
      on_background_loop = true;
      platform::GiveWayToOtherThreads();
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
