#pragma once

#include <chrono>
#include <functional>

namespace skiff {

class CancellationScope;

// What follows a piece of work from call to call. The fibers of ForEachConcurrently start with their caller's.
struct FiberLocals {
  const CancellationScope* cancellation = nullptr;
  std::chrono::nanoseconds* cpu_time = nullptr;  // Where CpuTimeOf is counting.
};

// The calling fiber's, or else the thread's.
FiberLocals& CurrentFiberLocals();

// Runs `work`, and gives the CPU time that it took: not that of the fibers that ran while it waited.
std::chrono::nanoseconds CpuTimeOf(const std::function<void()>& work);

}  // namespace skiff
