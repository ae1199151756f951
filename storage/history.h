#pragma once

#include <deque>
#include <vector>

#include "storage/store.h"

namespace skiff::storage {

// The most recent changes, in order, within a budget of bytes. Not thread-safe.
class History {
 public:
  explicit History(size_t budget) : budget_(budget) {}

  // Every change after this revision is here.
  Revision floor() const { return floor_; }

  // Forgets everything up to the revision.
  void Restart(Revision floor);
  // Makes room by forgetting the oldest changes, but never these: however large, they reach a watcher that keeps up.
  void Append(const std::vector<Event>& changes);

  struct Changes {
    std::deque<Event>::const_iterator first, last;

    auto begin() const { return first; }
    auto end() const { return last; }
  };
  Changes After(Revision revision) const;

 private:
  const size_t budget_;
  std::deque<Event> changes_;
  size_t bytes_ = 0;
  Revision floor_ = 0;
};

// The memory that a change keeps in use. Only one of its two records counts: the other is a neighbour's too.
size_t Footprint(const Event& change);

}  // namespace skiff::storage
