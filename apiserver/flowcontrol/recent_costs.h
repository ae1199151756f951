#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace skiff::apiserver {

// Remembers which sorts of request have lately taken much CPU time. Nothing about a small request says that it will
// run a costly rule, or expand a YAML alias a million times, but the last one like it does. Thread-safe.
class RecentCosts {
 public:
  enum class Weight { kLight, kBrief, kSlow };

  Weight Of(uint64_t sort) const {
    const uint64_t state = StateOf(sort);
    if ((state & kDebtMask) < DebtFor(kSlowTime)) return Weight::kLight;
    return (state & kSlowBit) != 0 ? Weight::kSlow : Weight::kBrief;
  }

  // A heavy request runs up a debt, which four light ones for each millisecond pay off, so mixing the two gains
  // nothing. A small debt is overlooked, since any request may meet a page fault. A race loses an update, which does no
  // harm.
  void Record(uint64_t sort, std::chrono::nanoseconds cpu_time) {
    const uint64_t state = StateOf(sort);
    const uint64_t debt = state & kDebtMask;
    if (cpu_time <= kLightTime && debt == 0) return;
    const uint64_t next = cpu_time <= kLightTime
                              ? state - 1
                              : std::min(debt + DebtFor(cpu_time), kDebtMask) | (cpu_time >= kSlowTime ? kSlowBit : 0);
    entries_[SlotOf(sort)].store((sort & ~kStateMask) | next, std::memory_order_relaxed);
  }

 private:
  static constexpr std::chrono::milliseconds kLightTime{1};
  static constexpr std::chrono::milliseconds kSlowTime{5};
  // An entry is a sort, with its state in place of the lowest bits.
  static constexpr uint64_t kDebtMask = 1023;
  static constexpr uint64_t kSlowBit = 1024;  // Of the last heavy request.
  static constexpr uint64_t kStateMask = kDebtMask | kSlowBit;
  static constexpr size_t kSlots = 1024;

  static uint64_t DebtFor(std::chrono::nanoseconds cpu_time) { return 4 * cpu_time / kLightTime; }
  uint64_t StateOf(uint64_t sort) const {
    const uint64_t entry = entries_[SlotOf(sort)].load(std::memory_order_relaxed);
    return (entry ^ sort) <= kStateMask ? entry & kStateMask : 0;
  }
  static size_t SlotOf(uint64_t sort) { return (sort >> 32) % kSlots; }

  std::array<std::atomic<uint64_t>, kSlots> entries_{};
};

}  // namespace skiff::apiserver
