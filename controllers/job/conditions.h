#pragma once

#include <optional>
#include <vector>

#include "controllers/job/progress.h"

// How a Job comes to its end. An interim condition, FailureTarget or SuccessCriteriaMet, fixes the outcome for good.
// The terminal one, Failed or Complete, follows once every pod has stopped and is counted.
namespace skiff::controllers {

enum class JobOutcome { kOpen, kSuccess, kFailure };

// As its interim condition says.
JobOutcome OutcomeOfJob(const batch::v1::JobStatus& status);
// When activeDeadlineSeconds run out, if they are running.
std::optional<Time> ActiveDeadlineOf(const batch::v1::Job& job);

// Keeps the start time and the Suspended condition, and sets an interim condition once one is due. A Job is Suspended
// only when no pod is active. Returns the event for one that is suspended or resumed by this.
std::optional<Event> UpdateJobConditions(batch::v1::Job& job, const JobProgress& progress, Time now);
// Sets the terminal condition from the interim one.
std::vector<Event> FinishJob(batch::v1::Job& job, Time now);

}  // namespace skiff::controllers
