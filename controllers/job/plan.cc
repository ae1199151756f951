#include "controllers/job/plan.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>
#include <vector>

#include "api/batch/job.h"
#include "controllers/job/conditions.h"
#include "controllers/job/manage.h"
#include "controllers/job/tracking.h"
#include "controllers/runner/pod_control.h"
#include "controllers/runner/replica_limit.h"

namespace skiff::controllers {
namespace {

void CountRunningJobPods(batch::v1::JobStatus& status, const JobProgress& progress) {
  status.set_active(static_cast<int32_t>(progress.active.size()));
  status.set_terminating(static_cast<int32_t>(progress.terminating.size()));
  status.set_ready(progress.pods.ready);
}

std::string ExplainJobStatus(const batch::v1::Job& job, const JobProgress& progress) {
  std::string counts = fmt::format("{} active, {} succeeded, {} failed", Count(job.status().active(), "pod"),
                                   progress.succeeded, progress.failed);
  const auto& conditions = job.status().conditions();
  if (conditions.empty() || conditions.rbegin()->status() != "True") return counts;
  return fmt::format("{}; {}: {}", counts, conditions.rbegin()->type(), conditions.rbegin()->message());
}

// Kubernetes has no Event for a Job's status or a pod's finalizer that cannot be written.
Plan ReportJobPodFailure(const Action& failed, const Error& error) {
  return failed.event && failed.request.subresource.empty() ? ReportRefusal(failed, error) : Plan();
}

}  // namespace

bool IsManagedByJobController(const batch::v1::JobSpec& spec) {
  return !spec.has_managed_by() || spec.managed_by() == "kubernetes.io/job-controller";
}

Plan PlanJob(const batch::v1::Job& job, const JobPods& pods, JobBackoff& backoff, bool leaving, Time now,
             int64_t max_replicas) {
  const JobProgress progress(job, pods);
  if (!job.spec().has_backoff_limit_per_index()) {
    for (const JobPod* pod : progress.newly_failed) backoff.Record(*pod);
    for (const JobPod* pod : progress.newly_succeeded) backoff.Record(*pod);
  }

  Plan plan{.on_failure = ReportJobPodFailure};
  batch::v1::Job next = job;
  const std::optional<Event> suspension = UpdateJobConditions(next, progress, now);
  CountRunningJobPods(*next.mutable_status(), progress);
  std::vector<Action> finalizer_writes = TrackJobPods(next, progress, leaving);
  JobPodChanges changes = ManageJobPods(next, progress, backoff, leaving, now);
  const bool open = OutcomeOfJob(next.status()) == JobOutcome::kOpen;
  const std::optional<std::string> excess =
      open ? JobExceedsReplicaLimit(next.spec(), progress, max_replicas) : std::nullopt;
  ReportReplicaLimit(plan, *next.mutable_status()->mutable_conditions(), excess, now);
  if (excess) changes.creations.clear();
  if (open) {
    plan.again_at = ActiveDeadlineOf(next);
    if (changes.retry_at) plan.again_at = std::min(*changes.retry_at, plan.again_at.value_or(Time::max()));
  } else if (progress.active.empty() && progress.terminating.empty() && progress.pods.tracked.empty()) {
    plan.events = FinishJob(next, now);
  }

  // The status goes first, so that no pod is let go for a reason that a crash could make the Job forget.
  const auto report_and_then = [&](Plan& steps, std::vector<Action> pod_writes) {
    if (api::Encode(next.status()) != api::Encode(job.status()))
      steps.Then(Action{UpdateStatus(next, ExplainJobStatus(next, progress)).request, suspension});
    steps.Then(std::move(pod_writes));
  };
  if (changes.creations.empty()) {
    // In one stage, so that a refusal of either kind of write cannot hold up the other.
    std::ranges::move(finalizer_writes, std::back_inserter(changes.first));
    report_and_then(plan, std::move(changes.first));
    plan.Then(std::move(changes.then));
    return plan;
  }

  // New pods need not wait for it, and so are in its count. If they are refused, it is written without them.
  Plan without_creations;
  report_and_then(without_creations, finalizer_writes);
  plan.on_failure = [stages = std::move(without_creations.stages)](const Action& failed, const Error& error) {
    Plan rest = ReportJobPodFailure(failed, error);
    if (failed.request.verb == client::Verb::kCreate) rest.stages = stages;
    return rest;
  };
  next.mutable_status()->set_active(static_cast<int32_t>(progress.active.size() + changes.creations.size()));
  ThenCreatePods(plan, std::move(changes.creations));
  report_and_then(plan, std::move(finalizer_writes));
  return plan;
}

Plan PlanPodsOfFinishedJob(const Cache::Objects& pods) {
  std::vector<Action> removals;
  for (const Object* pod : pods) {
    if (HasTrackingFinalizer(*pod))
      removals.push_back(RemoveFinalizer(*pod, kJobTrackingFinalizer, "its Job has finished"));
  }
  Plan plan;
  plan.Then(std::move(removals));
  return plan;
}

Plan PlanJobExpiry(const batch::v1::Job& job, Time now) {
  if (!job.spec().has_ttl_seconds_after_finished() || job.metadata().has_deletion_timestamp()) return {};
  const std::chrono::seconds lifetime(job.spec().ttl_seconds_after_finished());
  const Time expiry = api::TimeOf(api::TerminalCondition(job.status())->last_transition_time()) + lifetime;
  if (now < expiry) return {.again_at = expiry};
  Action deletion = Delete(job, fmt::format("it was to stay for {} after it finished", FormatDuration(lifetime)));
  deletion.request.delete_options.set_propagation_policy("Foreground");
  deletion.request.delete_options.mutable_preconditions()->set_resource_version(job.metadata().resource_version());
  return PlanOf(std::move(deletion));
}

}  // namespace skiff::controllers
