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
  bool IsHeavy(uint64_t sort) const { return DebtIn(entries_[SlotOf(sort)].load(std::memory_order_relaxed), sort) > 0; }

  // A sort is light again after four light requests for each millisecond that a heavy one took, so mixing the two
  // gains nothing. A race loses an update, which does no harm.
  void Record(uint64_t sort, std::chrono::nanoseconds cpu_time) {
    std::atomic<uint64_t>& entry = entries_[SlotOf(sort)];
    const uint64_t debt = DebtIn(entry.load(std::memory_order_relaxed), sort);
    if (cpu_time <= kHeavy && debt == 0) return;
    const uint64_t next = cpu_time > kHeavy ? std::clamp<uint64_t>(4 * cpu_time / kHeavy, debt, kDebtMask) : debt - 1;
    entry.store((sort & ~kDebtMask) | next, std::memory_order_relaxed);
  }

 private:
  static constexpr std::chrono::milliseconds kHeavy{1};
  static constexpr uint64_t kDebtMask = 1023;  // An entry's lowest bits: how many light requests it has yet to see.
  static constexpr size_t kSlots = 1024;

  static uint64_t DebtIn(uint64_t entry, uint64_t sort) { return (entry ^ sort) <= kDebtMask ? entry & kDebtMask : 0; }
  static size_t SlotOf(uint64_t sort) { return (sort >> 32) % kSlots; }

  std::array<std::atomic<uint64_t>, kSlots> entries_{};
};

}  // namespace skiff::apiserver
