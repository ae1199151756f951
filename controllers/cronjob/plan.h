#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "controllers/runner/plan.h"
#include "proto/batch/v1/batch.pb.h"

namespace skiff::controllers {

// As much of a Job as its CronJob needs, so that a long history is not decoded again for every run.
struct ChildJob {
  enum class State { kRunning, kComplete, kFailed };

  explicit ChildJob(const Object& job);

  const Object* object;
  State state = State::kRunning;
  std::optional<std::chrono::sys_seconds> scheduled;  // Nothing for a Job that was made by hand.
  std::optional<Time> started;
  std::optional<Time> completed;
};
using ChildJobs = std::map<std::string, ChildJob, std::less<>>;  // By name.

// Brings the status in line with the Jobs, trims the history, and starts the latest run that is due, if `may_start`.
// A run enters the status in the pass after the one that creates its Job, so a crash in between changes nothing.
Plan PlanCronJob(const batch::v1::CronJob& cron, const ChildJobs& jobs, bool may_start, Time now);

}  // namespace skiff::controllers
