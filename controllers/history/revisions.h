#pragma once

#include <optional>
#include <vector>

#include "controllers/history/pod_tally.h"
#include "controllers/history/set_state.h"

// Making, numbering, annotating and pruning a set's ControllerRevisions.
namespace skiff::controllers {

// The update revision, as Kubernetes calls it: the highest that holds the set's template. Null if none does.
template <typename Set>
const apps::v1::ControllerRevision* FindUpdateRevision(const SetState<Set>& state);

// What must be written before any pod: a revision for a new template, or the highest number for one that has returned.
// Nothing if `update`, which may be null, is fit for use.
template <typename Set>
std::optional<Plan> PlanUpdateRevision(const SetState<Set>& state, const apps::v1::ControllerRevision* update);

// Whether it once rolled out completely.
bool IsHealthyRevision(const apps::v1::ControllerRevision& revision);
// Gives the revision the set's apply record and later annotations. Returns whether that changed it.
bool RecordSetInRevision(const meta::v1::ObjectMeta& set, apps::v1::ControllerRevision& revision);

// Deletes the oldest of the revisions that are out of use, beyond revisionHistoryLimit. While a rollout may still fail,
// that is, unless it is `complete`, the fixes spare the last healthy one.
template <typename Set>
std::vector<Action> PruneRevisions(const SetState<Set>& state, const apps::v1::ControllerRevision& update,
                                   const PodTally& pods, bool complete);

}  // namespace skiff::controllers
