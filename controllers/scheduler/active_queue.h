#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>

#include "controllers/runner/work_queue.h"

namespace skiff::controllers::scheduler {

// The pods that are due for an attempt, by priority and then by age. The runner's queue knows no priorities, so it is
// offered only the front of this one, and a pod that has been overtaken since is sent back.
class ActiveQueue {
 public:
  explicit ActiveQueue(WorkQueue& work) : work_(work) {}

  void Add(const Object& pod);
  void Remove(const Object& pod);
  // Removes the pod for its attempt. False if one of higher priority is due; it will then be offered again.
  bool Take(const Object& pod);
  // Must follow each round of the calls above.
  void Offer();

 private:
  // The negated priority, the time of creation, and the order of arrival.
  using Rank = std::tuple<int64_t, int64_t, uint64_t>;
  using Pods = std::map<Rank, const Object*>;

  static bool HasHigherPriority(const Pods& pods, const Rank& than);

  WorkQueue& work_;
  uint64_t arrivals_ = 0;
  std::unordered_map<const Object*, Rank> ranks_;
  Pods offered_;
  Pods held_back_;
};

}  // namespace skiff::controllers::scheduler
