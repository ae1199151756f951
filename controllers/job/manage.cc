#include "controllers/job/manage.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "api/batch/job.h"
#include "controllers/job/conditions.h"
#include "controllers/runner/pod_control.h"
#include "controllers/runner/replica_limit.h"

namespace skiff::controllers {
namespace {

// A pass creates no more than this, so that a mistyped count can be corrected before it fills the memory.
constexpr int64_t kMaxJobPodsPerPass = 500;

// Without its finalizer, the pod's end is no failure. That write fails if the pod has just ended by itself.
void DiscardJobPod(JobPodChanges& changes, const JobPod& pod, const std::string& reason) {
  if (pod.tracked) changes.first.push_back(RemoveFinalizer(*pod.object, kJobTrackingFinalizer, reason));
  changes.then.push_back(PodDeletion(*pod.object, reason));
}

int64_t WantedActivePods(const batch::v1::JobSpec& spec, const JobProgress& progress) {
  if (spec.suspend()) return 0;
  if (!spec.has_completions()) return progress.succeeded > 0 ? std::ssize(progress.active) : spec.parallelism();
  return std::clamp<int64_t>(spec.completions() - progress.succeeded, 0, spec.parallelism());
}

// The pod that has come furthest ranks highest. One without the finalizer was already on its way out.
auto JobPodRank(const JobPod* pod) {
  const PodFacts& facts = pod->object->pod;
  return std::tuple(pod->tracked, facts.bound, facts.phase, facts.ready, -facts.ready_since, -int64_t{facts.restarts},
                    -pod->object->created, -pod->index.value_or(0));
}

api::IndexSet FinishedIndexes(const JobProgress& progress) {
  api::IndexSet finished = progress.completed_indexes;
  finished.Add(progress.failed_indexes);
  return finished;
}

bool HasSurplusJobPods(const batch::v1::JobSpec& spec, const JobProgress& progress, int64_t wanted) {
  if (std::ssize(progress.active) > wanted) return true;
  if (!api::IsIndexed(spec) || progress.active.empty()) return false;
  const JobPods::Running& active = progress.pods.active;
  return active.indexes.size() < std::ssize(active.pods) ||
         active.pods_by_index.rbegin()->first >= spec.completions() ||
         active.indexes.CountShared(FinishedIndexes(progress)) > 0;
}

// Returns the active pods that stay.
std::vector<const JobPod*> DiscardSurplusJobPods(JobPodChanges& changes, const batch::v1::JobSpec& spec,
                                                 const JobProgress& progress, int64_t wanted) {
  std::vector<const JobPod*> ranked(progress.active.begin(), progress.active.end());
  std::ranges::stable_sort(ranked, std::ranges::greater(), JobPodRank);
  const std::string surplus = spec.suspend()
                                  ? "the Job is suspended"
                                  : fmt::format("wants {}, has {}", Count(wanted, "active pod"), ranked.size());
  std::vector<const JobPod*> kept;
  std::set<int32_t> indexes;
  const auto has_own_open_index = [&](const JobPod& pod) {
    return HasPlaceInJob(spec, pod) && !progress.completed_indexes.Has(*pod.index) &&
           !progress.failed_indexes.Has(*pod.index) && indexes.insert(*pod.index).second;
  };
  for (const JobPod* pod : ranked) {
    if (api::IsIndexed(spec) && !has_own_open_index(*pod)) {
      DiscardJobPod(changes, *pod, "its index is out of range, has finished, or has another pod");
    } else if (std::ssize(kept) == wanted) {
      DiscardJobPod(changes, *pod, surplus);
    } else {
      kept.push_back(pod);
    }
  }
  return kept;
}

// The lowest indexes that have neither finished nor a pod. One that backs off keeps its place among them.
void CreateIndexedJobPods(JobPodChanges& changes, const batch::v1::Job& job, const JobProgress& progress,
                          int64_t missing, Time now) {
  const batch::v1::JobSpec& spec = job.spec();
  api::IndexSet taken = FinishedIndexes(progress);
  taken.Add(progress.pods.active.indexes);
  if (ReplacesOnlyFailedPods(spec)) taken.Add(progress.pods.terminating.indexes);
  int32_t index = taken.FirstAbsentFrom(0);
  for (int64_t left = missing; left > 0 && index < spec.completions();
       --left, index = taken.FirstAbsentFrom(index + 1)) {
    IndexFailures failures;
    if (const auto retry = progress.retries.find(index); retry != progress.retries.end()) {
      failures = retry->second.failures;
      const Time retry_at = retry->second.pod->FinishTime() + JobBackoffAfter(failures.total());
      if (now < retry_at) {
        changes.retry_at = std::min(retry_at, changes.retry_at.value_or(retry_at));
        continue;
      }
    }
    changes.creations.push_back(
        PodCreation(NewIndexedJobPod(job, index, failures), fmt::format("index {} has no pod", index)));
    if (std::ssize(changes.creations) == kMaxJobPodsPerPass) return;
  }
}

JobPodChanges ResizeJob(const batch::v1::Job& job, const JobProgress& progress, const JobBackoff& backoff, Time now) {
  const batch::v1::JobSpec& spec = job.spec();
  const int64_t wanted = WantedActivePods(spec, progress);
  JobPodChanges changes;
  if (!progress.pods.active_untracked.empty() || HasSurplusJobPods(spec, progress, wanted)) {
    for (const JobPod* pod : DiscardSurplusJobPods(changes, spec, progress, wanted)) {
      if (!pod->tracked) changes.first.push_back(ResumeTracking(*pod->object));
    }
  }
  const int64_t present =
      std::ssize(progress.active) + (ReplacesOnlyFailedPods(spec) ? std::ssize(progress.terminating) : 0);
  if (present >= wanted || !changes.first.empty() || !changes.then.empty()) return changes;

  if (!spec.has_backoff_limit_per_index() && now < backoff.RetryTime()) return {.retry_at = backoff.RetryTime()};
  if (api::IsIndexed(spec)) {
    CreateIndexedJobPods(changes, job, progress, wanted - present, now);
    return changes;
  }
  const int64_t missing = std::min(wanted - present, kMaxJobPodsPerPass);
  const std::string reason =
      fmt::format("wants {}, has {}: creating {}", Count(wanted, "active pod"), present, missing);
  changes.creations.assign(static_cast<size_t>(missing), PodCreation(NewJobPod(job), reason));
  return changes;
}

}  // namespace

std::optional<std::string> JobExceedsReplicaLimit(const batch::v1::JobSpec& spec, const JobProgress& progress,
                                                  int64_t max_replicas) {
  int64_t wanted = WantedActivePods(spec, progress);
  if (wanted <= std::ssize(progress.active)) return std::nullopt;
  const size_t pod_bytes = spec.ByteSizeLong();
  const int64_t limit = ReplicaLimitFor(pod_bytes, max_replicas);
  if (progress.failed >= limit) wanted += progress.failed;
  if (progress.succeeded >= limit) wanted = spec.completions();
  return ExceedsReplicaLimit(wanted, pod_bytes, max_replicas);
}

JobPodChanges ManageJobPods(const batch::v1::Job& job, const JobProgress& progress, const JobBackoff& backoff,
                            bool leaving, Time now) {
  const JobOutcome outcome = OutcomeOfJob(job.status());
  if (outcome == JobOutcome::kOpen) return leaving ? JobPodChanges() : ResizeJob(job, progress, backoff, now);
  JobPodChanges changes;
  for (const JobPod* pod : progress.active) {
    if (outcome == JobOutcome::kSuccess) {
      DiscardJobPod(changes, *pod, "the Job has succeeded without it");
    } else {
      changes.first.push_back(PodDeletion(*pod->object, "the Job has failed"));
    }
  }
  return changes;
}

}  // namespace skiff::controllers
