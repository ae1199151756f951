// The rollbacks that the controller carries out: those asked for in spec.rollbackTo, and automatic ones.

#include <algorithm>
#include <utility>

#include "controllers/deployment/rollout.h"

namespace skiff::controllers {
namespace {

std::vector<api::Revision> HistoryOf(const DeploymentState& state) {
  return api::RevisionHistory(state.deployment, state.sets, state.fixes && state.saved ? &*state.saved : nullptr);
}

Plan DropRollbackRequest(apps::v1::Deployment deployment, Event why) {
  deployment.mutable_spec()->clear_rollback_to();
  const std::string reason = "spec.rollbackTo is cleared: " + why.message;
  return PlanOf(Update(deployment, reason).WithEvent(std::move(why)));
}

Event RollbackRefused(const Error& error) {
  return WarningEvent("DeploymentRollbackFailed", "The rollback was refused: " + error.message);
}

// Whether the current revision is where an automatic rollback has landed.
bool FollowsAbandonedRevision(const Rollout& rollout) {
  const std::string previous = std::to_string(rollout.current->revision() - 1);
  return std::any_of(rollout.sets.begin(), rollout.sets.end(),
                     [&](const DraftSet& draft) { return draft.Annotation(api::kAbandonedAnnotation) == previous; });
}

}  // namespace

Plan PlanRequestedRollback(const DeploymentState& state) {
  const apps::v1::RollbackConfig& request = state.deployment.spec().rollback_to();
  const std::string& name = state.deployment.metadata().name();
  const Result<api::Revision> target = api::PickRollbackTarget(HistoryOf(state), request);
  if (!target.ok()) {
    return DropRollbackRequest(state.deployment, WarningEvent("DeploymentRollbackRevisionNotFound",
                                                              "Unable to roll back: " + target.error().message));
  }
  if (target->current) {
    return DropRollbackRequest(state.deployment,
                               WarningEvent("DeploymentRollbackTemplateUnchanged",
                                            fmt::format(R"(Revision {} has the template that deployment "{}" has now)",
                                                        target->number, name)));
  }
  apps::v1::Deployment restored = state.deployment;
  api::RestoreRevision(restored, *target, request.updated_annotations());
  Plan plan = PlanOf(
      Update(restored,
             fmt::format("spec.rollbackTo leads to revision {}: its template is restored and the field cleared",
                         target->number))
          .WithEvent(NormalEvent("DeploymentRollback",
                                 fmt::format(R"(Rolled back deployment "{}" to revision {})", name, target->number))));
  // A request that can never succeed must not stay, since the Deployment stands still until it has gone.
  plan.on_failure = [deployment = state.deployment](const Action& /*failed*/, const Error& error) {
    const bool hopeless = error.HttpStatus() < 500 && error.reason != Reason::kTooManyRequests && !IsRace(error);
    return hopeless ? DropRollbackRequest(deployment, RollbackRefused(error)) : Plan();
  };
  return plan;
}

bool WantsAutoRollback(const DeploymentState& state) {
  return state.fixes && api::ValueOf(state.deployment.metadata().annotations(), api::kAutoRollbackAnnotation) == "true";
}

std::optional<Plan> PlanAutoRollback(const Rollout& rollout) {
  const apps::v1::Deployment& deployment = rollout.state.deployment;
  if (!WantsAutoRollback(rollout.state) || ProgressReason(deployment) != "ProgressDeadlineExceeded") return {};
  // The condition must be about the template that is in place now.
  const DraftSet* failed = rollout.current;
  if (failed == nullptr || failed->revision() != api::RevisionOf(deployment.metadata())) return {};
  if (FollowsAbandonedRevision(rollout)) return {};
  apps::v1::RollbackConfig last_healthy;
  last_healthy.set_last_healthy(true);
  const Result<api::Revision> target = api::PickRollbackTarget(HistoryOf(rollout.state), last_healthy);
  if (!target.ok()) return {};

  const std::string why = fmt::format("revision {} missed its progress deadline of {}s", failed->revision(),
                                      deployment.spec().progress_deadline_seconds());
  Plan plan;
  DraftSet abandoned = *failed;
  if (abandoned.Annotate(api::kAbandonedAnnotation, std::to_string(failed->revision()))) {
    plan.Then(Update(abandoned.set, why + ": marked, so that only one automatic rollback follows"));
  }
  apps::v1::Deployment restored = deployment;
  api::RestoreRevision(restored, *target);
  plan.Then(
      Update(restored, fmt::format("{}: back to revision {}, the last healthy one", why, target->number))
          .WithEvent(WarningEvent(
              "DeploymentRollback",
              fmt::format(
                  R"(Rolled back deployment "{}" automatically to revision {}, the last healthy one: {} (ProgressDeadlineExceeded))",
                  deployment.metadata().name(), target->number, why))));
  plan.on_failure = [](const Action& /*failed*/, const Error& error) {
    return IsRace(error) ? Plan() : Plan{.events = {RollbackRefused(error)}};
  };
  return plan;
}

}  // namespace skiff::controllers
