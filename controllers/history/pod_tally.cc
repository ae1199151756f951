#include "controllers/history/pod_tally.h"

#include <algorithm>

#include "api/rollout/controller_revisions.h"

namespace skiff::controllers {

RunningPodTally::Entry RunningPodTally::EntryFor(const Object& pod, std::string_view revision, bool updated,
                                                 int32_t min_ready_seconds, Time now) {
  const int64_t present = api::Timestamp(now).seconds();
  // The bounds keep any timestamp that someone wrote within what a Time can hold.
  const int64_t since = std::clamp<int64_t>(pod.pod.ready_since, 0, present + INT32_MAX);
  const int64_t available_at = since > 0 ? since + min_ready_seconds : 0;
  Entry entry{std::string(revision), updated};
  entry.available = pod.pod.ready && (min_ready_seconds == 0 || (since > 0 && available_at <= present));
  if (since > 0 && !entry.available) entry.available_at = Time(std::chrono::seconds(available_at));
  entry.progress = Time(std::chrono::seconds(std::max(pod.created, available_at)));
  return entry;
}

void RunningPodTally::Add(const Entry& entry) {
  ++pods_by_revision_[entry.revision];
  old_pods_ += !entry.updated;
  if (entry.available_at) available_at_.insert(*entry.available_at);
  if (entry.updated) progress_.insert(entry.progress);
}

void RunningPodTally::Remove(const Entry& entry) {
  if (--pods_by_revision_[entry.revision] == 0) pods_by_revision_.erase(entry.revision);
  old_pods_ -= !entry.updated;
  if (entry.available_at) available_at_.erase(available_at_.find(*entry.available_at));
  if (entry.updated) progress_.erase(progress_.find(entry.progress));
}

PodTally RunningPodTally::Total() const {
  PodTally tally{.has_old_pods = old_pods_ > 0};
  for (const auto& [revision, pods] : pods_by_revision_) tally.revisions_in_use.insert(revision);
  if (!available_at_.empty()) tally.next_available = *available_at_.begin();
  if (!progress_.empty()) tally.last_progress = *progress_.rbegin();
  return tally;
}

std::string_view RevisionLabelOf(const Object& pod) {
  return pod.meta().Label(api::kControllerRevisionHashLabel).value_or("");
}

}  // namespace skiff::controllers
