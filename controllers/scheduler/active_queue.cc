#include "controllers/scheduler/active_queue.h"

#include "api/wire.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers::scheduler {

void ActiveQueue::Add(const Object& pod) {
  if (ranks_.contains(&pod)) return;
  const auto priority =
      static_cast<int32_t>(api::wire::Find(SpecBytes(pod), core::v1::PodSpec::kPriorityFieldNumber).integer);
  const Rank rank(-int64_t{priority}, pod.created, ++arrivals_);
  ranks_.emplace(&pod, rank);
  held_back_.emplace(rank, &pod);
}

void ActiveQueue::Remove(const Object& pod) {
  const auto removed = ranks_.extract(&pod);
  if (!removed) return;
  offered_.erase(removed.mapped());
  held_back_.erase(removed.mapped());
}

bool ActiveQueue::Take(const Object& pod) {
  Add(pod);  // The runner retries a failure by itself.
  const Rank rank = ranks_.at(&pod);
  if (HasHigherPriority(offered_, rank) || HasHigherPriority(held_back_, rank)) {
    held_back_.insert(offered_.extract(rank));
    return false;
  }
  Remove(pod);
  return true;
}

void ActiveQueue::Offer() {
  // More than the runner takes at once, so that bindings share syncs.
  constexpr size_t kMaxOffered = 512;
  while (!held_back_.empty() && offered_.size() < kMaxOffered &&
         !HasHigherPriority(offered_, held_back_.begin()->first)) {
    work_.Add(held_back_.begin()->second->key());
    offered_.insert(held_back_.extract(held_back_.begin()));
  }
}

bool ActiveQueue::HasHigherPriority(const Pods& pods, const Rank& than) {
  return !pods.empty() && std::get<0>(pods.begin()->first) < std::get<0>(than);
}

}  // namespace skiff::controllers::scheduler
