#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "api/batch/index_set.h"
#include "controllers/job/job_pods.h"

namespace skiff::controllers {

// How far a Job has come: its status, plus the pods that have ended since. It points into both.
struct JobProgress {
  // A failed pod that is kept until its index has another, to which it hands on the count.
  struct Retry {
    const JobPod* pod;
    IndexFailures failures;  // With its own.
  };

  JobProgress(const batch::v1::Job& job, const JobPods& job_pods);

  const JobPods::Totals& pods;
  const JobPods::Pods& active = pods.active.pods;
  const JobPods::Pods& terminating = pods.terminating.pods;
  JobPods::Pods ended;  // They still have the finalizer, and have succeeded, count as failed or are listed.
  // Those of them that the status does not list yet.
  std::vector<const JobPod*> newly_succeeded;
  std::vector<const JobPod*> newly_failed;
  std::set<std::string_view> uncounted;  // The UIDs that it does list.

  int64_t succeeded = 0;
  int64_t failed = 0;
  api::IndexSet completed_indexes;
  api::IndexSet failed_indexes;
  std::map<int32_t, Retry> retries;           // By index, under backoffLimitPerIndex.
  std::optional<std::string> policy_failure;  // The message of a FailJob rule that has matched.
};

// Whether a terminating pod keeps its place, and may yet succeed.
bool ReplacesOnlyFailedPods(const batch::v1::JobSpec& spec);
// False for a pod of an Indexed Job that has no index within the completions. How it ends counts for nothing.
bool HasPlaceInJob(const batch::v1::JobSpec& spec, const JobPod& pod);

}  // namespace skiff::controllers
