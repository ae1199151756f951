#pragma once

#include <optional>

#include "controllers/history/pod_tally.h"
#include "controllers/history/set_state.h"

// The progress deadline, which Kubernetes has only for Deployments, and the rollback that may follow it.
namespace skiff::controllers {

enum class RolloutStage {
  kUnderWay,
  kHeld,  // By a partition or by OnDelete. It waits for a person, so no deadline runs.
  kComplete,
};

// Keeps the condition Progressing on a set that has a deadline. The condition names the revision and the time at which
// its rollout began, so the deadline outlasts a restart. Returns the deadline if it is yet to come.
template <typename Set>
std::optional<Time> ReportSetProgress(const SetState<Set>& state, const apps::v1::ControllerRevision& update,
                                      RolloutStage stage, const PodTally& pods, Time now, Set& reported);

template <typename Set>
bool HasMissedDeadline(const Set& set);

// For a set that has missed its deadline. Nothing unless it asks for a rollback, and has somewhere to go.
template <typename Set>
std::optional<Plan> PlanSetAutoRollback(const SetState<Set>& state, const apps::v1::ControllerRevision& failed);

}  // namespace skiff::controllers
