#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controllers/job/backoff.h"
#include "controllers/job/progress.h"

namespace skiff::controllers {

// The writes that leave a Job with the active pods that it wants.
struct JobPodChanges {
  std::vector<Action> first;
  std::vector<Action> then;       // Only if all of those succeed.
  std::vector<Action> creations;  // Only in a pass that has none of the others.
  std::optional<Time> retry_at;   // When a back-off ends that holds up a pod.
};

// The Job's conditions must be up to date. One that is `leaving` is not resized.
JobPodChanges ManageJobPods(const batch::v1::Job& job, const JobProgress& progress, const JobBackoff& backoff,
                            bool leaving, Time now);

// Why the Job gets no more pods, if that is so. Those that have ended stay, and so count too.
std::optional<std::string> JobExceedsReplicaLimit(const batch::v1::JobSpec& spec, const JobProgress& progress,
                                                  int64_t max_replicas);

}  // namespace skiff::controllers
