#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/fiber.h"
#include "controllers/runner/object.h"

namespace skiff::controllers {

// How one reconciliation ended.
struct Outcome {
  enum class Kind { kDone, kLostRace, kFailed };

  Kind kind = Kind::kDone;
  std::optional<Time> again_at;
  // The cache may lack a write that matters, such as one whose reply was lost.
  bool uncertain = false;
};

// The keys that one controller has to reconcile, now or at some time. A key is queued once however often it is added,
// and is never handed out twice at once.
class WorkQueue {
 public:
  struct Item {
    Key key;
    bool uncertain = false;
    int lost_races = 0;  // In a row.
  };

  void Add(Key key);
  // Replaces the key's timer. Nothing cancels it.
  void Schedule(const Key& key, std::optional<Time> time);
  // Queues the keys whose timers have run out.
  void Expire(Time now);

  // Queues the key after a delay in real time, on either clock, which gives clients the time to see something. It
  // replaces the key's last such wait, and keeps nothing else from queueing the key meanwhile. `settle` and `advance`
  // cut it short, so they would never return if its end led to another.
  void AddAfterRealTime(const Key& key, Duration delay);
  bool WaitsInRealTime(const Key& key) const { return real_waits_.contains(key); }
  // Queues the keys whose waits have run out.
  void ExpireRealTime(Deadline now);
  // Queues every key that waits, in an order that does not depend on timing. False if there is none.
  bool CutRealTimeShort();

  // The key that has waited longest. Finish must follow.
  std::optional<Item> Take();
  // A lost race is tried again at once, and a failure after a pause that doubles each time.
  void Finish(const Key& key, const Outcome& outcome, Time now);

  size_t due() const { return due_.size(); }
  size_t taken() const { return taken_; }
  std::optional<Time> NextTimer() const;
  Deadline NextRealTime() const { return real_timers_.empty() ? kNever : real_timers_.begin()->first; }
  // Some of the keys that are due or taken.
  std::vector<Key> Busy(size_t limit) const;

 private:
  struct Entry {
    std::optional<Time> timer;
    int failures = 0;
    int lost_races = 0;
    bool wanted = false;
    bool taken = false;
    bool uncertain = false;
  };
  struct HashOfPath {
    size_t operator()(const Key& key) const { return std::hash<std::string>()(key.path); }
  };
  using Entries = std::unordered_map<Key, Entry, HashOfPath>;
  using Slot = Entries::value_type;

  struct Earlier {
    bool operator()(const Slot* a, const Slot* b) const;
  };

  void Want(Slot& slot);
  void SetTimer(Slot& slot, std::optional<Time> time);
  void ForgetIfIdle(Entries::iterator entry);

  Entries entries_;
  std::deque<Slot*> due_;
  std::set<Slot*, Earlier> timers_;
  size_t taken_ = 0;
  std::map<Key, Deadline> real_waits_;
  std::set<std::pair<Deadline, Key>> real_timers_;  // The same, by time.
};

}  // namespace skiff::controllers
