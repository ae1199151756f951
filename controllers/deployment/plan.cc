#include "controllers/deployment/plan.h"

#include <fmt/ranges.h>

#include <memory>
#include <utility>

#include "controllers/deployment/rollout.h"

namespace skiff::controllers {
namespace {

Action WriteDraftSet(const DraftSet& draft) {
  std::string why = fmt::to_string(fmt::join(draft.reasons, "; "));
  Action action = draft.is_new() ? Create(draft.set, std::move(why)) : Update(draft.set, std::move(why));
  if (draft.size() == draft.found_size) return action;
  return std::move(action).WithEvent(
      NormalEvent("ScalingReplicaSet",
                  fmt::format("Scaled {} replica set {} from {} to {}", draft.size() > draft.found_size ? "up" : "down",
                              draft.name(), draft.found_size, draft.size())));
}

// Those that shrink go first, so that no state on the way has more pods than the last.
void WriteDraftSets(const Rollout& rollout, Plan& plan) {
  for (const bool shrinking : {true, false}) {
    for (const DraftSet& draft : rollout.sets) {
      if (!draft.reasons.empty() && (draft.size() < draft.found_size) == shrinking) plan.Then(WriteDraftSet(draft));
    }
  }
}

std::string ExplainStatus(const apps::v1::Deployment& before, const apps::v1::Deployment& after) {
  const apps::v1::DeploymentStatus& status = after.status();
  if (status.collision_count() != before.status().collision_count()) {
    return fmt::format("no ReplicaSet matches the template, yet the name for one is taken: collision {}",
                       status.collision_count());
  }
  std::string text = fmt::format("{} of {} wanted: {} up to date, {} available", Count(status.replicas(), "pod"),
                                 after.spec().replicas(), status.updated_replicas(), status.available_replicas());
  const std::string_view progress = ProgressReason(after);
  if (!progress.empty() && progress != ProgressReason(before)) text += fmt::format(" ({})", progress);
  return text;
}

void WriteDeploymentStatus(const Rollout& rollout, Plan& plan) {
  const apps::v1::Deployment& before = rollout.state.deployment;
  const apps::v1::Deployment& after = rollout.deployment;
  if (api::Encode(before.status()) == api::Encode(after.status()) &&
      api::RevisionOf(before.metadata()) == api::RevisionOf(after.metadata())) {
    return;
  }
  // The revision annotation goes this way too, since on any other it would raise the generation.
  Action action = UpdateStatus(after, ExplainStatus(before, after));
  action.request.body = api::WithoutManagedFields(action.request.body);
  plan.Then(std::move(action));
}

Plan ReportRefusedSet(const Rollout& attempted, const Error& error) {
  constexpr char kReason[] = "ReplicaSetCreateError";
  const std::string message =
      fmt::format(R"(Failed to create new replica set "{}": {})", attempted.current->name(), error.message);
  Rollout unchanged(attempted.state, attempted.now);
  if (ProgressReason(unchanged.deployment) != kReason) SetProgress(unchanged, "False", kReason, message);
  Plan plan{.events = {WarningEvent(kReason, message)}};
  WriteDeploymentStatus(unchanged, plan);
  return plan;
}

Plan ReportDespite(const Rollout& attempted, const Action& failed, const Error& error) {
  Plan plan;
  if (IsRace(error)) return plan;
  if (failed.request.resource.name == "controllerrevisions" || failed.request.verb == client::Verb::kDelete) {
    // Trouble with the history is no reason to keep quiet about the rollout.
    WriteDeploymentStatus(attempted, plan);
  } else if (failed.request.verb == client::Verb::kCreate) {
    plan = ReportRefusedSet(attempted, error);
  }
  return plan;
}

// A pass either follows a change of scale or moves the rollout on, never both.
void DraftNextStep(Rollout& rollout) {
  ReportPause(rollout);
  NumberCurrentSet(rollout);
  if (rollout.spec().paused() || WasScaled(rollout)) {
    SpreadReplicas(rollout);
    CountReplicas(rollout);
    return;
  }
  if (rollout.rolling()) {
    StepRollingUpdate(rollout);
  } else {
    StepRecreate(rollout);
  }
  CountReplicas(rollout);
  ReportProgress(rollout);
}

}  // namespace

Plan PlanDeployment(DeploymentState state, Time now) {
  const bool free_to_act = !state.leaving && !state.deployment.spec().paused();
  if (free_to_act && state.deployment.spec().has_rollback_to()) return PlanRequestedRollback(state);
  const auto rollout = std::make_shared<Rollout>(std::move(state), now);
  if (std::optional<Plan> rollback = free_to_act ? PlanAutoRollback(*rollout) : std::nullopt)
    return *std::move(rollback);

  Plan plan;
  if (rollout->state.leaving) {
    CountReplicas(*rollout);
    WriteDeploymentStatus(*rollout, plan);
    return plan;
  }
  DraftNextStep(*rollout);
  AnnotateForFixes(*rollout);
  // In this order, whoever sees the status say that a rollout has ended finds all the rest done.
  WriteDraftSets(*rollout, plan);
  SaveLastHealthy(*rollout, plan);
  if (rollout->spec().paused() ? !rollout->spec().has_rollback_to() : IsComplete(*rollout)) TrimHistory(*rollout, plan);
  WriteDeploymentStatus(*rollout, plan);

  const std::optional<Time> deadline = ProgressDeadline(rollout->deployment);
  if (deadline > now) plan.again_at = deadline;
  plan.on_failure = [rollout](const Action& failed, const Error& error) {
    return ReportDespite(*rollout, failed, error);
  };
  return plan;
}

}  // namespace skiff::controllers
