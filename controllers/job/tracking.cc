#include "controllers/job/tracking.h"

#include <algorithm>
#include <string>

#include "api/batch/job.h"
#include "controllers/job/conditions.h"
#include "controllers/job/pod_failure_policy.h"

namespace skiff::controllers {
namespace {

// Keeps the status small. The other pods wait for a later pass.
constexpr int kMaxUncountedPods = 500;

// Takes the UIDs of pods that have lost their finalizer off the list, and returns the counter raised by as many.
int32_t CountUntrackedPods(int32_t counter, google::protobuf::RepeatedPtrField<std::string>& listed,
                           const JobPods::Totals& pods) {
  const int before = listed.size();
  listed.erase(
      std::remove_if(listed.begin(), listed.end(), [&](const std::string& uid) { return !pods.tracked.contains(uid); }),
      listed.end());
  return static_cast<int32_t>(std::min<int64_t>(int64_t{counter} + before - listed.size(), INT32_MAX));
}

void UpdateJobCounters(batch::v1::Job& job, const JobProgress& progress) {
  batch::v1::JobStatus& status = *job.mutable_status();
  batch::v1::UncountedTerminatedPods& listed = *status.mutable_uncounted_terminated_pods();
  status.set_succeeded(CountUntrackedPods(status.succeeded(), *listed.mutable_succeeded(), progress.pods));
  status.set_failed(CountUntrackedPods(status.failed(), *listed.mutable_failed(), progress.pods));
  if (!api::IsIndexed(job.spec())) return;
  status.set_succeeded(progress.completed_indexes.size());
  status.set_completed_indexes(progress.completed_indexes.Text());
  if (job.spec().has_backoff_limit_per_index()) status.set_failed_indexes(progress.failed_indexes.Text());
}

// Lists a pod that has ended, if it needs that. False if the list is full.
bool ListAsUncounted(batch::v1::Job& job, const JobPod& pod) {
  const batch::v1::JobSpec& spec = job.spec();
  const bool succeeded = pod.state == JobPod::State::kSucceeded;
  const bool needless =
      succeeded ? api::IsIndexed(spec)
                : MatchPodFailurePolicy(spec.pod_failure_policy(), pod).action == PodFailureMatch::Action::kIgnore;
  if (needless || !HasPlaceInJob(spec, pod)) return true;
  batch::v1::UncountedTerminatedPods& listed = *job.mutable_status()->mutable_uncounted_terminated_pods();
  if (listed.succeeded_size() + listed.failed_size() >= kMaxUncountedPods) return false;
  *(succeeded ? listed.add_succeeded() : listed.add_failed()) = pod.object->uid;
  return true;
}

bool AwaitsRetry(const JobProgress& progress, const JobPod& pod) {
  const auto retry = pod.index ? progress.retries.find(*pod.index) : progress.retries.end();
  return retry != progress.retries.end() && retry->second.pod == &pod;
}

}  // namespace

std::vector<Action> TrackJobPods(batch::v1::Job& job, const JobProgress& progress, bool leaving) {
  UpdateJobCounters(job, progress);
  const JobOutcome outcome = OutcomeOfJob(job.status());
  const bool goes_on = outcome == JobOutcome::kOpen && !leaving;
  JobPods::Pods concerned = progress.ended;
  if (!goes_on) {
    for (const auto& [uid, pod] : progress.pods.tracked) concerned.insert(pod);
  }
  std::vector<Action> writes;
  for (const JobPod* each : concerned) {
    const JobPod& pod = *each;
    if (goes_on && AwaitsRetry(progress, pod)) continue;
    const bool listed = progress.uncounted.contains(pod.object->uid);
    // A Job that fails takes its running pods with it.
    const bool ended = progress.ended.contains(&pod) || outcome == JobOutcome::kFailure;
    if (ended && !listed && !ListAsUncounted(job, pod)) continue;
    // Once the outcome is fixed, this pass deletes the active pods, which no other write to them may race.
    const bool being_deleted = outcome != JobOutcome::kOpen && pod.state == JobPod::State::kActive;
    if (being_deleted) continue;
    writes.push_back(RemoveFinalizer(
        *pod.object, kJobTrackingFinalizer,
        fmt::format("Job {} {}", job.metadata().name(), ended ? "has noted how it ended" : "no longer waits for it")));
  }
  return writes;
}

}  // namespace skiff::controllers
