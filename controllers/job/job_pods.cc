#include "controllers/job/job_pods.h"

namespace skiff::controllers {
namespace {

void SetIndexCounted(JobPods::Running& running, int32_t index, bool counted) {
  if ((running.pods_by_index[index] += counted ? 1 : -1) > 0) return running.indexes.Add(index);
  running.pods_by_index.erase(index);
  running.indexes.Remove(index);
}

}  // namespace

void JobPods::Add(const Object& pod) {
  const auto [entry, is_new] = pods_.try_emplace(&pod, pod);
  if (is_new) SetCounted(entry->second, pod, true);
}

void JobPods::Remove(const Object& pod) {
  const auto entry = pods_.find(&pod);
  if (entry == pods_.end()) return;
  SetCounted(entry->second, pod, false);
  pods_.erase(entry);
}

// The pod's own object may show a change already.
void JobPods::SetCounted(const JobPod& pod, const Object& counted_as, bool counted) {
  const auto file = [&](Pods& pods, bool belongs) {
    if (belongs && counted) pods.insert(&pod);
    if (belongs && !counted) pods.erase(&pod);
  };
  const bool active = pod.state == JobPod::State::kActive;
  const bool terminating = pod.state == JobPod::State::kTerminating;
  file(totals_.active_untracked, active && !pod.tracked);
  file(totals_.terminating_tracked, terminating && pod.tracked);
  file(totals_.ended_tracked, !active && !terminating && pod.tracked);
  if (pod.tracked && counted) totals_.tracked.emplace(counted_as.uid, &pod);
  if (!counted) totals_.tracked.erase(counted_as.uid);
  if (!active && !terminating) return;

  Running& running = active ? totals_.active : totals_.terminating;
  file(running.pods, true);
  // No Job has so many completions, and a range could not end past it.
  if (pod.index && *pod.index < INT32_MAX) SetIndexCounted(running, *pod.index, counted);
  const int32_t sign = counted ? 1 : -1;
  totals_.ready += sign * (active && counted_as.pod.ready);
  totals_.restarts += sign * RestartsOf(counted_as);
}

}  // namespace skiff::controllers
