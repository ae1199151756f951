#include "controllers/job/progress.h"

#include <utility>

#include "api/batch/job.h"
#include "controllers/job/pod_failure_policy.h"

namespace skiff::controllers {
namespace {

void AddIndexFailure(JobProgress& progress, int32_t limit, const JobPod& pod, PodFailureMatch::Action action) {
  const int32_t index = *pod.index;
  IndexFailures failures = pod.earlier_failures;
  const bool ignored = action == PodFailureMatch::Action::kIgnore;
  ++(ignored ? failures.ignored : failures.counted);
  if (action == PodFailureMatch::Action::kFailIndex || (!ignored && failures.counted > limit)) {
    if (!progress.completed_indexes.Has(index)) progress.failed_indexes.Add(index);
    return;
  }
  JobProgress::Retry& retry = progress.retries.try_emplace(index, JobProgress::Retry{&pod, failures}).first->second;
  if (failures.total() > retry.failures.total()) retry = {&pod, failures};
}

void AddJobPodFailure(JobProgress& progress, const batch::v1::JobSpec& spec, const JobPod& pod) {
  PodFailureMatch match = MatchPodFailurePolicy(spec.pod_failure_policy(), pod);
  if (match.action != PodFailureMatch::Action::kIgnore) ++progress.failed;
  if (match.action == PodFailureMatch::Action::kFailJob && !progress.policy_failure)
    progress.policy_failure = std::move(match.message);
  if (api::IsIndexed(spec) && spec.has_backoff_limit_per_index())
    AddIndexFailure(progress, spec.backoff_limit_per_index(), pod, match.action);
}

void CountJobSuccesses(JobProgress& progress, const batch::v1::Job& job) {
  const batch::v1::JobStatus& status = job.status();
  if (!api::IsIndexed(job.spec())) {
    progress.succeeded = int64_t{status.succeeded()} + status.uncounted_terminated_pods().succeeded_size() +
                         std::ssize(progress.newly_succeeded);
    return;
  }
  progress.completed_indexes = api::IndexSet::Read(status.completed_indexes(), job.spec().completions());
  progress.failed_indexes = api::IndexSet::Read(status.failed_indexes(), job.spec().completions());
  for (const JobPod* pod : progress.newly_succeeded) {
    if (!progress.failed_indexes.Has(*pod->index)) progress.completed_indexes.Add(*pod->index);
  }
  progress.succeeded = progress.completed_indexes.size();
}

}  // namespace

JobProgress::JobProgress(const batch::v1::Job& job, const JobPods& job_pods)
    : pods(job_pods.totals()), ended(pods.ended_tracked) {
  const batch::v1::JobSpec& spec = job.spec();
  const batch::v1::UncountedTerminatedPods& listed = job.status().uncounted_terminated_pods();
  uncounted.insert(listed.succeeded().begin(), listed.succeeded().end());
  uncounted.insert(listed.failed().begin(), listed.failed().end());
  if (!ReplacesOnlyFailedPods(spec)) ended.insert(pods.terminating_tracked.begin(), pods.terminating_tracked.end());
  for (const JobPod* pod : ended) {
    if (uncounted.contains(pod->object->uid) || !HasPlaceInJob(spec, *pod)) continue;
    (pod->state == JobPod::State::kSucceeded ? newly_succeeded : newly_failed).push_back(pod);
  }
  for (const std::string_view uid : uncounted) {
    if (const auto found = pods.tracked.find(uid); found != pods.tracked.end()) ended.insert(found->second);
  }
  CountJobSuccesses(*this, job);
  failed = int64_t{job.status().failed()} + listed.failed_size();
  for (const JobPod* pod : newly_failed) AddJobPodFailure(*this, spec, *pod);

  std::erase_if(retries, [this](const auto& retry) {
    return pods.active.indexes.Has(retry.first) || completed_indexes.Has(retry.first) ||
           failed_indexes.Has(retry.first);
  });
}

bool ReplacesOnlyFailedPods(const batch::v1::JobSpec& spec) {
  return spec.pod_replacement_policy() == "Failed" || spec.has_pod_failure_policy();
}

bool HasPlaceInJob(const batch::v1::JobSpec& spec, const JobPod& pod) {
  return !api::IsIndexed(spec) || (pod.index && *pod.index < spec.completions());
}

}  // namespace skiff::controllers
