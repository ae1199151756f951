#include "storage/stored_clock.h"

#include <algorithm>
#include <chrono>

namespace skiff::storage {

ClockMark Later(ClockMark a, ClockMark b) { return {std::max(a.reached, b.reached), std::max(a.offset, b.offset)}; }

ClockMark StoredClock::Mark() {
  ClockMark own;
  if (clock_ != nullptr) {
    // Read before the system's, so that the offset errs low and cannot creep up as servers pass it round.
    const Time now = clock_->Now();
    own = clock_->manual() ? ClockMark{.reached = now} : ClockMark{.offset = now - std::chrono::system_clock::now()};
  }
  const std::lock_guard lock(mutex_);
  return latest_ = Later(latest_, own);
}

void StoredClock::Follow(ClockMark mark) {
  const std::lock_guard lock(mutex_);
  found_ = true;
  latest_ = Later(latest_, mark);
  if (clock_ == nullptr) return;
  clock_->AdvanceTo(mark.reached);
  if (!clock_->manual()) clock_->AdvanceTo(std::chrono::system_clock::now() + mark.offset);
}

bool StoredClock::found() const {
  const std::lock_guard lock(mutex_);
  return found_;
}

ClockMark StoredClock::Resumed(ClockMark mark) const {
  if (clock_ == nullptr || !clock_->manual() || mark.offset <= Duration::zero()) return mark;
  return Later(mark, {std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now() + mark.offset)});
}

}  // namespace skiff::storage
