#include "controllers/cronjob/plan.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "api/batch/cron_schedule.h"
#include "api/batch/job.h"
#include "base/rfc3339.h"
#include "client/event_recorder.h"
#include "controllers/runner/pod_control.h"

namespace skiff::controllers {
namespace {

using batch::v1::CronJob;
using RunTime = api::CronSchedule::Seconds;

constexpr char kScheduledTimestampKey[] = "batch.kubernetes.io/cronjob-scheduled-timestamp";

RunTime ToRunTime(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

// Runs up to this time have been made, or were never owed.
RunTime LastRunOf(const CronJob& cron) {
  const bool has_run = cron.status().has_last_schedule_time();
  return ToRunTime(api::TimeOf(has_run ? cron.status().last_schedule_time() : cron.metadata().creation_timestamp()));
}

// The name is what keeps a run from being made twice.
std::string NameOfRun(const CronJob& cron, RunTime time) {
  return fmt::format("{}-{}", cron.metadata().name(), time.time_since_epoch() / std::chrono::minutes(1));
}

// Lists the Jobs that were created since the status was last written. Returns those that are there for no run.
std::vector<std::string_view> RecordNewRuns(CronJob& cron, const ChildJobs& jobs) {
  const RunTime last = LastRunOf(cron);
  std::set<std::string> listed;
  for (const core::v1::ObjectReference& reference : cron.status().active()) listed.insert(reference.uid());
  std::vector<std::string_view> unexpected;
  for (const auto& [name, job] : jobs) {
    const bool is_new = job.scheduled > last && name == NameOfRun(cron, *job.scheduled);
    if (is_new && *job.scheduled > LastRunOf(cron))
      *cron.mutable_status()->mutable_last_schedule_time() = api::Timestamp(*job.scheduled);
    if ((!is_new && job.state != ChildJob::State::kRunning) || listed.contains(std::string(job.object->uid))) continue;
    if (is_new) {
      *cron.mutable_status()->add_active() = client::ReferenceTo(job.object->resource->type, job.object->meta());
    } else if (!job.object->terminating) {
      unexpected.push_back(name);
    }
  }
  return unexpected;
}

void RecordEndedRuns(batch::v1::CronJobStatus& status, const ChildJobs& jobs, std::vector<Event>& events) {
  google::protobuf::RepeatedPtrField<core::v1::ObjectReference> still_active;
  for (core::v1::ObjectReference& reference : *status.mutable_active()) {
    const auto found = jobs.find(reference.name());
    if (found == jobs.end() || found->second.object->uid != reference.uid()) {
      events.push_back(NormalEvent("MissingJob", fmt::format("The active job {} is gone", reference.name())));
    } else if (found->second.state != ChildJob::State::kRunning) {
      const char* outcome = found->second.state == ChildJob::State::kComplete ? "Complete" : "Failed";
      events.push_back(
          NormalEvent("SawCompletedJob", fmt::format("Job {} has finished: {}", reference.name(), outcome)));
    } else {
      *still_active.Add() = std::move(reference);
    }
  }
  status.mutable_active()->Swap(&still_active);
  for (const auto& [name, job] : jobs) {
    if (job.completed > api::TimeOf(status.last_successful_time()))
      *status.mutable_last_successful_time() = api::Timestamp(*job.completed);
  }
}

Action DeleteChildJob(const ChildJob& job, std::string reason) {
  Action deletion = Delete(*job.object, std::move(reason));
  deletion.request.delete_options.set_propagation_policy("Background");
  return std::move(deletion).WithEvent(
      NormalEvent("SuccessfulDelete", fmt::format("Deleted job {}", job.object->name)));
}

void TrimJobHistory(const ChildJobs& jobs, ChildJob::State state, int32_t limit, std::vector<Action>& deletions) {
  std::vector<const ChildJob*> history;
  for (const auto& [name, job] : jobs) {
    if (job.state == state && !job.object->terminating) history.push_back(&job);
  }
  if (std::ssize(history) <= limit) return;
  std::ranges::sort(history, {}, [](const ChildJob* job) {
    return std::tuple(job->started.value_or(Time::max()), job->object->name);
  });
  history.resize(history.size() - static_cast<size_t>(limit));
  const char* noun = state == ChildJob::State::kComplete ? "successful Job" : "failed Job";
  for (const ChildJob* job : history)
    deletions.push_back(DeleteChildJob(*job, "the history keeps " + Count(limit, noun)));
}

// Nothing, and a warning, for a schedule that cannot be followed.
std::optional<api::CronSchedule> ScheduleOfCronJob(const batch::v1::CronJobSpec& spec, std::vector<Event>& events) {
  const Result<TimeZone> zone = spec.has_time_zone() ? TimeZone::Load(spec.time_zone()) : Result<TimeZone>(TimeZone());
  if (!zone.ok()) {
    events.push_back(WarningEvent("UnknownTimeZone", "timeZone: " + zone.error().message));
    return std::nullopt;
  }
  const Result<api::CronSchedule> schedule = api::CronSchedule::Parse(spec.schedule(), *zone);
  if (schedule.ok()) return *schedule;
  events.push_back(WarningEvent("UnparseableSchedule", "schedule: " + schedule.error().message));
  return std::nullopt;
}

// Runs up to this time are too late to start.
RunTime StartingCutoffOf(const CronJob& cron, Time now) {
  if (!cron.spec().has_starting_deadline_seconds()) return RunTime();
  return ToRunTime(now) - std::chrono::seconds(std::min<int64_t>(cron.spec().starting_deadline_seconds(), INT32_MAX));
}

bool HasTooManyMissedRuns(const api::CronSchedule& schedule, RunTime after, RunTime due) {
  constexpr int kMaxMissedRuns = 100;
  for (int missed = 0; missed <= kMaxMissedRuns; ++missed) {
    after = schedule.Next(after).value_or(due);
    if (after >= due) return false;
  }
  return true;
}

Action CreateJobForRun(const CronJob& cron, RunTime time, const std::string& time_text) {
  const batch::v1::JobTemplateSpec& source = cron.spec().job_template();
  batch::v1::Job job;
  meta::v1::ObjectMeta& metadata = *job.mutable_metadata();
  metadata.set_namespace_(cron.metadata().namespace_());
  metadata.set_name(NameOfRun(cron, time));
  *metadata.mutable_labels() = source.metadata().labels();
  *metadata.mutable_annotations() = source.metadata().annotations();
  (*metadata.mutable_annotations())[kScheduledTimestampKey] = time_text;
  *metadata.add_owner_references() = ControlledBy(cron);
  *job.mutable_spec() = source.spec();
  return Create(job, fmt::format("the run of {} is due", time_text))
      .WithEvent(NormalEvent("SuccessfulCreate", "Created job " + metadata.name()));
}

// Returns the write that starts the latest run that is due, if any. Those that make room for it go into the plan.
std::vector<Action> StartDueRun(CronJob& cron, const ChildJobs& jobs, const api::CronSchedule& schedule, Time now,
                                Plan& plan) {
  const RunTime last = LastRunOf(cron);
  const std::optional<RunTime> due = schedule.Latest(last, ToRunTime(now));
  plan.again_at = schedule.Next(due.value_or(last));
  if (!plan.again_at) plan.events.push_back(WarningEvent("InvalidSchedule", "The schedule names no day that exists"));
  if (!due) return {};

  const std::string time_text = schedule.zone().Format(*due);
  const RunTime cutoff = StartingCutoffOf(cron, now);
  if (*due <= cutoff) {
    plan.events.push_back(WarningEvent("MissSchedule", fmt::format("The run of {} missed its deadline", time_text)));
    return {};
  }
  // Times within one minute, as "@every 10s" has, share a name and so a Job.
  if (jobs.contains(NameOfRun(cron, *due))) {
    *cron.mutable_status()->mutable_last_schedule_time() = api::Timestamp(*due);
    return {};
  }
  const std::string& policy = cron.spec().concurrency_policy();
  if (policy == "Forbid" && !cron.status().active().empty()) {
    plan.events.push_back(
        NormalEvent("JobAlreadyActive", fmt::format("The run of {} waits: concurrencyPolicy is Forbid", time_text)));
    return {};
  }
  if (HasTooManyMissedRuns(schedule, std::max(last, cutoff), *due)) {
    plan.events.push_back(WarningEvent("TooManyMissedTimes", "Over 100 runs were missed; only the latest is made"));
  }
  if (policy == "Replace") {
    std::vector<Action> deletions;
    for (const core::v1::ObjectReference& reference : cron.status().active())
      deletions.push_back(
          DeleteChildJob(jobs.at(reference.name()), fmt::format("the run of {} replaces it", time_text)));
    plan.Then(std::move(deletions));
    cron.mutable_status()->clear_active();
  }
  return {CreateJobForRun(cron, *due, time_text)};
}

// A stranger that has the run's name is no race: it may stay for good.
Plan ReportCronJobFailure(const Action& failed, const Error& error) {
  if (error.reason == Reason::kAlreadyExists) return {.events = {WarningEvent("FailedCreate", error.message)}};
  return failed.request.subresource.empty() ? ReportRefusal(failed, error) : Plan();
}

}  // namespace

ChildJob::ChildJob(const Object& job) : object(&job) {
  const batch::v1::JobStatus status = api::DecodeJobStatus(*job.bytes);
  if (const batch::v1::JobCondition* end = api::TerminalCondition(status))
    state = end->type() == "Complete" ? State::kComplete : State::kFailed;
  if (status.has_start_time()) started = api::TimeOf(status.start_time());
  if (state == State::kComplete && status.has_completion_time()) completed = api::TimeOf(status.completion_time());
  const meta::v1::ObjectMeta metadata = job.meta().Decode();
  if (const auto time = ParseRfc3339(api::ValueOf(metadata.annotations(), kScheduledTimestampKey))) {
    meta::v1::Time timestamp;
    timestamp.set_seconds(time->seconds);
    scheduled = ToRunTime(api::TimeOf(timestamp));
  }
}

Plan PlanCronJob(const CronJob& cron, const ChildJobs& jobs, bool may_start, Time now) {
  Plan plan{.on_failure = ReportCronJobFailure};
  CronJob next = cron;
  for (const std::string_view name : RecordNewRuns(next, jobs))
    plan.events.push_back(WarningEvent("UnexpectedJob", fmt::format("Job {} was not started by the schedule", name)));
  RecordEndedRuns(*next.mutable_status(), jobs, plan.events);

  std::vector<Action> job_writes;
  if (may_start && !cron.spec().suspend()) {
    if (const std::optional<api::CronSchedule> schedule = ScheduleOfCronJob(cron.spec(), plan.events))
      job_writes = StartDueRun(next, jobs, *schedule, now, plan);
  }
  if (api::Encode(next.status()) != api::Encode(cron.status())) {
    plan.Then(UpdateStatus(next, fmt::format("{} active; the last run was due at {}",
                                             Count(next.status().active_size(), "Job"), FormatTime(LastRunOf(next)))));
  }
  // After the status, since a Job that it has not recorded is the only sign that its run was made.
  TrimJobHistory(jobs, ChildJob::State::kComplete, cron.spec().successful_jobs_history_limit(), job_writes);
  TrimJobHistory(jobs, ChildJob::State::kFailed, cron.spec().failed_jobs_history_limit(), job_writes);
  plan.Then(std::move(job_writes));
  return plan;
}

}  // namespace skiff::controllers
