#include "apiserver/flowcontrol/write_pacer.h"

#include <algorithm>
#include <chrono>

namespace skiff::apiserver {

Deadline WritePacer::Book(uint64_t user, size_t bytes, Deadline now) {
  // A disk and its checksums take some 4 ms for one, which is then under a hundredth of the time.
  constexpr std::chrono::microseconds kTurnOfMebibyte = std::chrono::milliseconds(500);
  constexpr size_t kLargestObject = 3 << 19;
  const std::lock_guard lock(mutex_);
  Deadline& next_turn = next_turns_[user % next_turns_.size()];
  const Deadline turn = now < contended_until_ ? std::max(now, next_turn) : now;
  next_turn = turn + kTurnOfMebibyte * static_cast<int64_t>(std::min(bytes, kLargestObject)) / (1 << 20);
  return turn;
}

void WritePacer::NoteSmall(Deadline now) {
  if (large_writes_ == 0) return;
  const std::lock_guard lock(mutex_);
  contended_until_ = now + std::chrono::seconds(1);  // Longer than any turn.
}

}  // namespace skiff::apiserver
