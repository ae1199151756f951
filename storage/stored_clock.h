#pragma once

#include <mutex>

#include "storage/store.h"

namespace skiff::storage {

// The mark that is behind neither.
ClockMark Later(ClockMark a, ClockMark b);

// Keeps a clock and the marks in a store from falling behind each other. Thread-safe.
class StoredClock {
 public:
  // Without a clock it only passes marks on.
  explicit StoredClock(Clock* clock) : clock_(clock) {}

  // For the next commit to carry.
  ClockMark Mark();
  // Moves the clock on to a mark that a commit carried.
  void Follow(ClockMark mark);
  // Whether any commit has carried one.
  bool found() const;
  // A manual clock does not run with another, but it takes over from where that would stand by now.
  ClockMark Resumed(ClockMark mark) const;

 private:
  Clock* const clock_;
  mutable std::mutex mutex_;
  ClockMark latest_;
  bool found_ = false;
};

}  // namespace skiff::storage
