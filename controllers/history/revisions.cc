#include "controllers/history/revisions.h"

#include <algorithm>
#include <string>
#include <utility>

#include "api/rollout/apply_record.h"
#include "api/rollout/controller_revisions.h"
#include "controllers/runner/pod_control.h"

namespace skiff::controllers {
namespace {

using apps::v1::ControllerRevision;

template <typename Set>
Plan PlanNewRevision(const SetState<Set>& state, int64_t number) {
  ControllerRevision revision = api::NewControllerRevision(state.set, number);
  const std::string& name = revision.metadata().name();
  if (state.is_revision_name_taken(name)) {
    const int32_t collisions = state.set.status().collision_count();
    if (collisions == INT32_MAX) return {};
    Set bumped = state.set;
    bumped.mutable_metadata()->clear_managed_fields();
    bumped.mutable_status()->set_collision_count(collisions + 1);
    return PlanOf(UpdateStatus(bumped, fmt::format("no revision matches the template, yet the name {} is taken: "
                                                   "collision {}",
                                                   name, collisions + 1)));
  }
  *revision.mutable_metadata()->add_owner_references() = ControlledBy(state.set);
  if (state.fixes) RecordSetInRevision(state.set.metadata(), revision);
  Plan plan = PlanOf(Create(revision, fmt::format("the template is new: revision {}", number)));
  plan.on_failure = ReportRefusal;
  return plan;
}

}  // namespace

template <typename Set>
const ControllerRevision* FindUpdateRevision(const SetState<Set>& state) {
  const core::v1::PodTemplateSpec& wanted = state.set.spec().template_();
  const std::string data = api::RevisionData(wanted);
  const auto found = std::find_if(state.revisions.rbegin(), state.revisions.rend(), [&](const auto& revision) {
    // The first test spares nearly every pass the parsing.
    return revision.data().raw() == data || api::HoldsTemplate(revision, wanted);
  });
  return found == state.revisions.rend() ? nullptr : &*found;
}

template <typename Set>
std::optional<Plan> PlanUpdateRevision(const SetState<Set>& state, const ControllerRevision* update) {
  if (state.leaving) return update == nullptr ? std::optional(Plan()) : std::nullopt;
  const int64_t highest = state.revisions.empty() ? 0 : state.revisions.back().revision();
  const int64_t next = highest < INT64_MAX ? highest + 1 : highest;
  if (update == nullptr) return PlanNewRevision(state, next);
  if (update == &state.revisions.back() || update->revision() == next) return std::nullopt;
  ControllerRevision renumbered = *update;
  renumbered.set_revision(next);
  return PlanOf(
      Update(renumbered, fmt::format("its template is wanted again: revision {} → {}", update->revision(), next)));
}

bool IsHealthyRevision(const ControllerRevision& revision) {
  return api::ValueOf(revision.metadata().annotations(), api::kHealthyAnnotation) == "true";
}

bool RecordSetInRevision(const meta::v1::ObjectMeta& set, ControllerRevision& revision) {
  const bool followed = api::FollowAnnotations(set, revision);
  const std::string record = api::MakeApplyRecord(set);
  api::StringMap& annotations = *revision.mutable_metadata()->mutable_annotations();
  if (record == api::ValueOf(annotations, api::kApplyRecordAnnotation)) return followed;
  if (record.empty()) {
    annotations.erase(api::kApplyRecordAnnotation);
  } else {
    annotations[api::kApplyRecordAnnotation] = record;
  }
  return true;
}

template <typename Set>
std::vector<Action> PruneRevisions(const SetState<Set>& state, const ControllerRevision& update, const PodTally& pods,
                                   bool complete) {
  const ControllerRevision* last_healthy = nullptr;
  std::vector<const ControllerRevision*> unused;
  for (const ControllerRevision& revision : state.revisions) {
    if (&revision == &update || revision.metadata().has_deletion_timestamp()) continue;
    if (state.fixes && !complete && IsHealthyRevision(revision)) last_healthy = &revision;
    if (!pods.revisions_in_use.contains(revision.metadata().name()) &&
        !pods.revisions_in_use.contains(api::HashOf(revision)))
      unused.push_back(&revision);
  }
  // A StatefulSet may have a negative limit, which is none.
  const int64_t limit = state.set.spec().revision_history_limit();
  const int64_t excess = limit < 0 ? 0 : std::ssize(unused) - limit;
  std::vector<Action> deletions;
  for (int64_t i = 0; i < excess; ++i) {
    const ControllerRevision& oldest = *unused[static_cast<size_t>(i)];
    if (&oldest == last_healthy) continue;
    deletions.push_back(Delete(oldest, fmt::format("revisionHistoryLimit keeps {} of {}: revision {} goes", limit,
                                                   Count(std::ssize(unused), "unused revision"), oldest.revision())));
  }
  return deletions;
}

template const ControllerRevision* FindUpdateRevision(const SetState<apps::v1::StatefulSet>&);
template const ControllerRevision* FindUpdateRevision(const SetState<apps::v1::DaemonSet>&);
template std::optional<Plan> PlanUpdateRevision(const SetState<apps::v1::StatefulSet>&, const ControllerRevision*);
template std::optional<Plan> PlanUpdateRevision(const SetState<apps::v1::DaemonSet>&, const ControllerRevision*);
template std::vector<Action> PruneRevisions(const SetState<apps::v1::StatefulSet>&, const ControllerRevision&,
                                            const PodTally&, bool);
template std::vector<Action> PruneRevisions(const SetState<apps::v1::DaemonSet>&, const ControllerRevision&,
                                            const PodTally&, bool);

}  // namespace skiff::controllers
