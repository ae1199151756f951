#include "controllers/job/conditions.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "api/batch/job.h"

namespace skiff::controllers {
namespace {

constexpr std::string_view kJobFailureTarget = "FailureTarget";
constexpr std::string_view kJobSuccessCriteriaMet = "SuccessCriteriaMet";

void SetJobCondition(batch::v1::Job& job, const api::ConditionUpdate& update, Time now) {
  *api::SetCondition(*job.mutable_status()->mutable_conditions(), update, now).mutable_last_probe_time() =
      api::Timestamp(now);
}

// Restarts in place reach the limit one sooner than failed pods do, as on Kubernetes.
bool RestartsReachBackoffLimit(const batch::v1::JobSpec& spec, const JobProgress& progress) {
  return spec.template_().spec().restart_policy() == "OnFailure" &&
         progress.pods.restarts >= std::max(spec.backoff_limit(), 1);
}

std::optional<api::ConditionUpdate> JobFailureNow(const batch::v1::Job& job, const JobProgress& progress, Time now) {
  const auto failure = [](std::string_view reason, std::string message) {
    return api::ConditionUpdate{kJobFailureTarget, "True", reason, std::move(message)};
  };
  const batch::v1::JobSpec& spec = job.spec();
  if (progress.policy_failure) return failure("PodFailurePolicy", *progress.policy_failure);
  if (progress.failed > spec.backoff_limit() || RestartsReachBackoffLimit(spec, progress))
    return failure("BackoffLimitExceeded",
                   fmt::format("Job has used up its backoff limit of {}", spec.backoff_limit()));
  if (now >= ActiveDeadlineOf(job).value_or(Time::max())) {
    return failure("DeadlineExceeded",
                   fmt::format("Job was active for longer than its deadline of {}s", spec.active_deadline_seconds()));
  }
  const int32_t failed = progress.failed_indexes.size();
  if (spec.has_max_failed_indexes() && failed > spec.max_failed_indexes())
    return failure("MaxFailedIndexesExceeded", fmt::format("More than {} indexes failed", spec.max_failed_indexes()));
  if (failed > 0 && failed + progress.succeeded >= spec.completions())
    return failure("FailedIndexes", fmt::format("{} of {} indexes failed", failed, spec.completions()));
  return std::nullopt;
}

bool MeetsSuccessRule(const batch::v1::SuccessPolicyRule& rule, const api::IndexSet& completed, int32_t completions) {
  if (!rule.has_succeeded_indexes()) return rule.has_succeeded_count() && completed.size() >= rule.succeeded_count();
  const api::IndexSet wanted = api::IndexSet::Read(rule.succeeded_indexes(), completions);
  const int32_t enough = rule.has_succeeded_count() ? std::min(rule.succeeded_count(), wanted.size()) : wanted.size();
  return wanted.size() > 0 && completed.CountShared(wanted) >= enough;
}

std::optional<api::ConditionUpdate> JobSuccessNow(const batch::v1::JobSpec& spec, const JobProgress& progress) {
  const auto success = [](std::string_view reason, std::string message) {
    return api::ConditionUpdate{kJobSuccessCriteriaMet, "True", reason, std::move(message)};
  };
  for (int i = 0; i < spec.success_policy().rules_size() && progress.completed_indexes.size() > 0; ++i) {
    if (MeetsSuccessRule(spec.success_policy().rules(i), progress.completed_indexes, spec.completions()))
      return success("SuccessPolicy", fmt::format("The success policy's rule at index {} is met", i));
  }
  // Without completions the pods share a queue: one success says that it is empty, and the others finish their work.
  const bool done = spec.has_completions() ? progress.succeeded >= spec.completions()
                                           : progress.succeeded > 0 && progress.active.empty();
  if (!done) return std::nullopt;
  return success("CompletionsReached", Count(progress.succeeded, "pod") + " succeeded");
}

}  // namespace

JobOutcome OutcomeOfJob(const batch::v1::JobStatus& status) {
  if (api::Holds(status.conditions(), kJobSuccessCriteriaMet)) return JobOutcome::kSuccess;
  return api::Holds(status.conditions(), kJobFailureTarget) ? JobOutcome::kFailure : JobOutcome::kOpen;
}

std::optional<Time> ActiveDeadlineOf(const batch::v1::Job& job) {
  if (!job.spec().has_active_deadline_seconds() || job.spec().suspend()) return std::nullopt;
  return api::TimeOf(job.status().start_time()) +
         std::chrono::seconds(std::min<int64_t>(job.spec().active_deadline_seconds(), INT32_MAX));
}

std::optional<Event> UpdateJobConditions(batch::v1::Job& job, const JobProgress& progress, Time now) {
  if (OutcomeOfJob(job.status()) != JobOutcome::kOpen) return std::nullopt;
  const bool suspend = job.spec().suspend();
  const bool was_suspended = api::Holds(job.status().conditions(), "Suspended");
  if (!suspend && (was_suspended || !job.status().has_start_time()))
    *job.mutable_status()->mutable_start_time() = api::Timestamp(now);

  std::optional<api::ConditionUpdate> interim = JobFailureNow(job, progress, now);
  if (!interim) interim = JobSuccessNow(job.spec(), progress);
  std::optional<Event> event;
  if (was_suspended && !suspend) {
    SetJobCondition(job, {"Suspended", "False", "JobResumed", "Job resumed"}, now);
    event = NormalEvent("Resumed", "Job resumed");
  } else if (suspend && !was_suspended && !interim && progress.active.empty()) {
    SetJobCondition(job, {"Suspended", "True", "JobSuspended", "Job suspended"}, now);
    event = NormalEvent("Suspended", "Job suspended");
  }
  if (interim) SetJobCondition(job, *interim, now);
  return event;
}

std::vector<Event> FinishJob(batch::v1::Job& job, Time now) {
  batch::v1::JobStatus& status = *job.mutable_status();
  const bool success = OutcomeOfJob(status) == JobOutcome::kSuccess;
  const batch::v1::JobCondition interim =
      *api::FindCondition(status.conditions(), success ? kJobSuccessCriteriaMet : kJobFailureTarget);
  if (!status.has_start_time()) *status.mutable_start_time() = api::Timestamp(now);
  SetJobCondition(job, {success ? "Complete" : "Failed", "True", interim.reason(), interim.message()}, now);
  if (!success) return {WarningEvent(interim.reason(), interim.message())};

  // A clock that was advanced is back at the present after a restart.
  *status.mutable_completion_time() = api::Timestamp(std::max(now, api::TimeOf(status.start_time())));
  std::vector<Event> events;
  if (job.spec().has_completions() && status.succeeded() > job.spec().completions())
    events.push_back(WarningEvent("TooManySucceededPods", "More pods succeeded than the Job has completions"));
  events.push_back(NormalEvent("Completed", "Job completed"));
  return events;
}

}  // namespace skiff::controllers
