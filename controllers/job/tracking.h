#pragma once

#include <vector>

#include "controllers/job/progress.h"

// A pod that has ended is counted in three writes, so that it counts exactly once wherever a crash falls:
//
//   1. its UID is listed in status.uncountedTerminatedPods
//   2. it loses its finalizer, and may then vanish
//   3. in one write, its UID leaves the list and the counter rises
//
// So a pod with the finalizer is yet to be counted, and one without is listed or counted. The success of an index
// needs no list, since completedIndexes can be written twice without harm.
namespace skiff::controllers {

// Makes the first and third step in `job`'s status, whose conditions must be up to date. Returns the writes to the
// pods' finalizers, which must wait until that status is stored. A Job that is `leaving` lets go of every pod.
std::vector<Action> TrackJobPods(batch::v1::Job& job, const JobProgress& progress, bool leaving);

}  // namespace skiff::controllers
