#include <algorithm>
#include <vector>

#include "api/batch/index_set.h"
#include "api/batch/job.h"
#include "apiserver/validation/job.h"

namespace skiff::apiserver {
namespace {

void ValidateJobCounts(const batch::v1::JobStatus& status, const FieldPath& at) {
  at("terminating").AtLeast(status.terminating(), 0);
  if (at("ready").AtLeast(status.ready(), 0) && status.ready() > std::max(status.active(), 0))
    at("ready").Invalid(status.ready(), "cannot be greater than active");
  SeenNames uids;
  const auto check_uid = [&](const std::string& uid, const FieldPath& place) {
    uid.empty() ? place.Invalid(uid, "must not be empty") : uids.Unique(uid, place);
  };
  ForEachAt(status.uncounted_terminated_pods().succeeded(), at, "uncountedTerminatedPods.succeeded", check_uid);
  ForEachAt(status.uncounted_terminated_pods().failed(), at, "uncountedTerminatedPods.failed", check_uid);
}

void ValidateJobIndexes(const batch::v1::Job& job, const FieldPath& at) {
  const auto parse = [&](const std::string& text, bool allowed, std::string_view needs, const FieldPath& place) {
    const Result<api::IndexSet> indexes = api::IndexSet::Parse(text, job.spec().completions());
    if (!allowed) {
      if (!text.empty()) place.Invalid(text, fmt::format("requires {}", needs));
    } else if (!indexes.ok()) {
      place.Invalid(text, indexes.error().message);
    }
    return indexes.value_or({});
  };
  const batch::v1::JobStatus& status = job.status();
  const api::IndexSet completed =
      parse(status.completed_indexes(), api::IsIndexed(job.spec()), "indexed completion mode", at("completedIndexes"));
  const api::IndexSet failed = parse(status.failed_indexes(), job.spec().has_backoff_limit_per_index(),
                                     "backoffLimitPerIndex", at("failedIndexes"));
  if (failed.CountShared(completed) > 0)
    at("failedIndexes").Invalid(status.failed_indexes(), "overlaps completedIndexes");
}

void ValidateJobEnding(const batch::v1::Job& job, const FieldPath& at) {
  const batch::v1::JobStatus& status = job.status();
  const auto holds = [&](std::string_view type) { return api::Holds(status.conditions(), type); };
  if ((holds("Complete") || holds("SuccessCriteriaMet")) && (holds("Failed") || holds("FailureTarget")))
    at("conditions").Invalid("a Job cannot both succeed and fail");
  if (holds("Failed") && !holds("FailureTarget")) at("conditions").Invalid("Failed requires FailureTarget");
  if (holds("Complete") && !holds("SuccessCriteriaMet"))
    at("conditions").Invalid("Complete requires SuccessCriteriaMet");
  if (!status.has_completion_time()) {
    if (holds("Complete")) at("completionTime").Required("for a Job that is Complete");
  } else if (!holds("Complete")) {
    at("completionTime").Invalid("requires the Complete condition");
  } else if (status.completion_time().seconds() < status.start_time().seconds()) {
    at("completionTime").Invalid("cannot be before startTime");
  }

  if (!api::IsJobFinished(status)) return;
  const bool had_no_work = job.spec().suspend() && job.spec().has_completions() && job.spec().completions() == 0;
  if (!status.has_start_time() && !had_no_work) at("startTime").Required("for a finished Job");
  if (status.active() > 0) at("active").Invalid(status.active(), "must be 0 for a finished Job");
  if (status.terminating() > 0) at("terminating").Invalid(status.terminating(), "must be 0 for a finished Job");
  if (status.uncounted_terminated_pods().ByteSizeLong() > 0)
    at("uncountedTerminatedPods").Invalid("must be empty for a finished Job");
}

std::vector<Cause> MistakesInJobStatus(const batch::v1::Job& job) {
  std::vector<Cause> causes;
  const FieldPath root(causes);
  ValidateJobCounts(job.status(), root("status"));
  ValidateJobIndexes(job, root("status"));
  ValidateJobEnding(job, root("status"));
  return causes;
}

}  // namespace

void ValidateJobStatusUpdate(const batch::v1::Job& job, const batch::v1::Job& old, const FieldPath& at) {
  // A mistake that was there before, as after a change to the spec, is not this write's.
  std::vector<Cause> mistakes = MistakesInJobStatus(job);
  for (const Cause& known : mistakes.empty() ? std::vector<Cause>() : MistakesInJobStatus(old))
    std::erase_if(mistakes,
                  [&](const Cause& cause) { return cause.field == known.field && cause.message == known.message; });
  for (Cause& mistake : mistakes) at.Add(std::move(mistake));

  const batch::v1::JobStatus& status = job.status();
  const batch::v1::JobStatus& before = old.status();
  for (const std::string_view type : {"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"}) {
    if (api::Holds(before.conditions(), type) && !api::Holds(status.conditions(), type))
      at("conditions").Invalid(fmt::format("{} cannot be taken back", type));
  }
  if (status.failed() < before.failed()) at("failed").Invalid(status.failed(), "cannot decrease");
  // An elastic Indexed Job can be scaled down past indexes that have succeeded.
  const bool elastic = api::IsIndexed(job.spec()) && job.spec().completions() == job.spec().parallelism();
  if (status.succeeded() < before.succeeded() && !elastic)
    at("succeeded").Invalid(status.succeeded(), "cannot decrease");
  if (before.has_completion_time() && api::IsJobFinished(before))
    at("completionTime").Immutable(SameMessage(status.completion_time(), before.completion_time()));
  const bool restartable = job.spec().suspend() || api::Holds(before.conditions(), "Suspended");
  if (before.has_start_time() && !restartable && !SameMessage(status.start_time(), before.start_time()))
    at("startTime").Required("it can change only for a suspended Job");
}

}  // namespace skiff::apiserver
