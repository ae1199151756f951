#include "controllers/history/pod_tally.h"

#include <algorithm>

#include "api/rollout/controller_revisions.h"

namespace skiff::controllers {

PodTally::PodTally(int32_t min_ready_seconds, Time now)
    : wait_(min_ready_seconds), present_(api::Timestamp(now).seconds()) {}

void PodTally::Add(const Object& pod, std::string_view revision, bool updated) {
  Use(revision);
  has_old_pods_ |= !updated;
  // The bounds keep any timestamp that someone wrote within what a Time can hold.
  const int64_t since = std::clamp<int64_t>(pod.pod.ready_since, 0, present_ + INT32_MAX);
  if (updated) last_progress_ = std::max({last_progress_, pod.created, since > 0 ? since + wait_ : 0});
  if (since > 0 && !IsAvailable(pod.pod)) {
    next_available_ = std::min(next_available_.value_or(Time::max()), Time(std::chrono::seconds(since + wait_)));
  }
}

bool PodTally::IsAvailable(const PodFacts& pod) const {
  return pod.ready && (wait_ == 0 || (pod.ready_since > 0 && pod.ready_since <= present_ - wait_));
}

std::string_view RevisionLabelOf(const Object& pod) {
  return pod.meta().Label(api::kControllerRevisionHashLabel).value_or("");
}

}  // namespace skiff::controllers
