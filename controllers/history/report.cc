#include "controllers/history/report.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "api/rollout/controller_revisions.h"
#include "controllers/history/revisions.h"
#include "controllers/runner/pod_control.h"

namespace skiff::controllers {
namespace {

using apps::v1::ControllerRevision;

template <typename Set>
std::vector<Action> AnnotateUpdateRevision(const Set& set, ControllerRevision update, const SetReport<Set>& report,
                                           bool recounted) {
  // Making a record costs more than all the rest of a pass, so passes that only count pods go without.
  const bool edited = set.status().observed_generation() != set.metadata().generation();
  const bool recorded = (edited || !recounted) && RecordSetInRevision(set.metadata(), update);
  // A rollout of no pods proves nothing.
  if (report.stage == RolloutStage::kComplete && report.wanted > 0 && !IsHealthyRevision(update)) {
    (*update.mutable_metadata()->mutable_annotations())[api::kHealthyAnnotation] = "true";
    return {Update(update, fmt::format("revision {} rolled out completely, with {} available: marked healthy",
                                       update.revision(), Count(report.wanted, "pod")))};
  }
  if (!recorded) return {};
  return {Update(update, "records the set's annotations, and who applied what to this revision")};
}

}  // namespace

template <typename Set>
Plan WithSetReport(Plan plan, const SetState<Set>& state, const ControllerRevision& update, SetReport<Set> report,
                   const PodTally& pods, Time now) {
  report.set.mutable_metadata()->clear_managed_fields();
  report.set.mutable_status()->set_observed_generation(state.set.metadata().generation());
  const std::optional<Time> deadline = ReportSetProgress(state, update, report.stage, pods, now, report.set);
  // The miss is reported first, in a pass of its own.
  if (!state.leaving && HasMissedDeadline(state.set) && HasMissedDeadline(report.set)) {
    if (std::optional<Plan> rollback = PlanSetAutoRollback(state, update)) return *std::move(rollback);
  }
  for (const std::optional<Time>& time : {deadline, pods.next_available}) {
    if (time) plan.again_at = std::min(*time, plan.again_at.value_or(Time::max()));
  }

  const bool recounted = api::Encode(report.set.status()) != api::Encode(state.set.status());
  std::vector<Action> status;
  if (recounted) status.push_back(UpdateStatus(report.set, std::move(report.summary)));
  if (!state.leaving) {
    if (state.fixes) plan.Then(AnnotateUpdateRevision(state.set, update, report, recounted));
    plan.Then(PruneRevisions(state, update, pods, report.stage == RolloutStage::kComplete));
  }
  plan.Then(status);
  plan.on_failure = [status = std::move(status)](const Action& failed, const Error& error) {
    if (IsRace(error) || failed.request.subresource == "status") return Plan();
    Plan rest = ReportRefusal(failed, error);
    rest.Then(status);
    return rest;
  };
  return plan;
}

template Plan WithSetReport(Plan, const SetState<apps::v1::StatefulSet>&, const ControllerRevision&,
                            SetReport<apps::v1::StatefulSet>, const PodTally&, Time);
template Plan WithSetReport(Plan, const SetState<apps::v1::DaemonSet>&, const ControllerRevision&,
                            SetReport<apps::v1::DaemonSet>, const PodTally&, Time);

}  // namespace skiff::controllers
