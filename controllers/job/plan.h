#pragma once

#include "controllers/job/backoff.h"
#include "controllers/job/job_pods.h"
#include "controllers/runner/options.h"
#include "controllers/runner/plan.h"
#include "proto/batch/v1/batch.pb.h"

namespace skiff::controllers {

// False where managedBy names another controller, which then has the Job's pods and status to itself.
bool IsManagedByJobController(const batch::v1::JobSpec& spec);

// For a Job that has not finished: the writes to its status and its pods. `pods` are those that it controls, of which
// any that have ended and lost their finalizer may be left out. It is `leaving` if it or its namespace is being
// deleted. New failures and successes are recorded in `backoff`.
Plan PlanJob(const batch::v1::Job& job, const JobPods& pods, JobBackoff& backoff, bool leaving, Time now,
             int64_t max_replicas = kDefaultMaxReplicas);

// Removes the finalizer from pods that came too late to be counted.
Plan PlanPodsOfFinishedJob(const Cache::Objects& pods);

// Deletes a finished Job, and first its pods, once ttlSecondsAfterFinished have passed.
Plan PlanJobExpiry(const batch::v1::Job& job, Time now);

}  // namespace skiff::controllers
