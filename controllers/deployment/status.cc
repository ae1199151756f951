// The Deployment's counts and conditions.

#include <algorithm>
#include <chrono>
#include <utility>

#include "api/conditions.h"
#include "controllers/deployment/rollout.h"

namespace skiff::controllers {
namespace {

using apps::v1::DeploymentStatus;

constexpr std::string_view kProgressing = "Progressing";
constexpr std::string_view kRolledOut = "NewReplicaSetAvailable";

bool HasProgressDeadline(const apps::v1::DeploymentSpec& spec) {
  return spec.has_progress_deadline_seconds() && spec.progress_deadline_seconds() != INT32_MAX;
}

// Like Kubernetes, moves a condition to the end when it changes.
void ReplaceCondition(Rollout& rollout, const api::ConditionUpdate& update) {
  auto& conditions = *rollout.deployment.mutable_status()->mutable_conditions();
  apps::v1::DeploymentCondition condition = api::SetCondition(conditions, update, rollout.now);
  *condition.mutable_last_update_time() = api::Timestamp(rollout.now);
  api::RemoveCondition(conditions, update.type);
  *conditions.Add() = std::move(condition);
}

void EnsureCondition(Rollout& rollout, const api::ConditionUpdate& update) {
  const auto* found = api::FindCondition(rollout.deployment.status().conditions(), update.type);
  if (!found || found->status() != update.status || found->reason() != update.reason) ReplaceCondition(rollout, update);
}

bool HasMoved(const DeploymentStatus& before, const DeploymentStatus& after) {
  return after.updated_replicas() > before.updated_replicas() ||
         after.replicas() - after.updated_replicas() < before.replicas() - before.updated_replicas() ||
         after.ready_replicas() > before.ready_replicas() || after.available_replicas() > before.available_replicas();
}

void ReportReplicaFailure(Rollout& rollout) {
  constexpr std::string_view kType = "ReplicaFailure";
  const apps::v1::ReplicaSetCondition* failure = nullptr;
  for (const DraftSet& draft : rollout.sets) {
    const auto* found = api::FindCondition(draft.set.status().conditions(), kType);
    if (found && (!failure || &draft == rollout.current)) failure = found;
  }
  if (failure != nullptr) {
    EnsureCondition(rollout, {kType, failure->status(), failure->reason(), failure->message()});
  } else {
    api::RemoveCondition(*rollout.deployment.mutable_status()->mutable_conditions(), kType);
  }
}

int32_t AsCount(int64_t sum) { return static_cast<int32_t>(std::clamp<int64_t>(sum, 0, INT32_MAX)); }

}  // namespace

void SetProgress(Rollout& rollout, std::string_view status, std::string_view reason, std::string message) {
  if (HasProgressDeadline(rollout.spec()))
    ReplaceCondition(rollout, {kProgressing, status, reason, std::move(message)});
}

std::string_view ProgressReason(const apps::v1::Deployment& deployment) {
  const auto* condition = api::FindCondition(deployment.status().conditions(), kProgressing);
  return condition != nullptr ? condition->reason() : std::string_view();
}

void ReportPause(Rollout& rollout) {
  const std::string_view reason = ProgressReason(rollout.deployment);
  const bool reported = reason == "DeploymentPaused";
  if (reason == "ProgressDeadlineExceeded" || reported == rollout.spec().paused()) return;
  SetProgress(rollout, "Unknown", reported ? "DeploymentResumed" : "DeploymentPaused",
              reported ? "Deployment is resumed" : "Deployment is paused");
}

void CountReplicas(Rollout& rollout) {
  int64_t replicas = 0;
  int64_t ready = 0;
  int64_t available = 0;
  for (const DraftSet& draft : rollout.sets) {
    replicas += draft.set.status().replicas();
    ready += draft.set.status().ready_replicas();
    available += draft.set.status().available_replicas();
  }
  DeploymentStatus& status = *rollout.deployment.mutable_status();
  status.set_observed_generation(rollout.deployment.metadata().generation());
  status.set_replicas(AsCount(replicas));
  status.set_updated_replicas(rollout.current != nullptr ? rollout.current->set.status().replicas() : 0);
  status.set_ready_replicas(AsCount(ready));
  status.set_available_replicas(AsCount(available));
  status.set_unavailable_replicas(AsCount(rollout.TotalSize() - available));
  if (available >= rollout.wanted() - rollout.bounds.unavailable) {
    EnsureCondition(rollout, {"Available", "True", "MinimumReplicasAvailable", "Deployment has minimum availability."});
  } else {
    EnsureCondition(rollout, {"Available", "False", "MinimumReplicasUnavailable",
                              "Deployment does not have minimum availability."});
  }
}

bool IsComplete(const Rollout& rollout) {
  const DeploymentStatus& status = rollout.deployment.status();
  const int64_t wanted = rollout.wanted();
  return status.updated_replicas() == wanted && status.replicas() == wanted && status.available_replicas() == wanted;
}

void ReportProgress(Rollout& rollout) {
  ReportReplicaFailure(rollout);
  if (!HasProgressDeadline(rollout.spec())) {
    api::RemoveCondition(*rollout.deployment.mutable_status()->mutable_conditions(), kProgressing);
    return;
  }
  const DeploymentStatus& status = rollout.deployment.status();
  // Pods that come and go after a rollout has ended are not a new one.
  if (status.replicas() == status.updated_replicas() && ProgressReason(rollout.deployment) == kRolledOut) return;

  const std::string subject = rollout.current != nullptr
                                  ? fmt::format(R"(ReplicaSet "{}")", rollout.current->name())
                                  : fmt::format(R"(Deployment "{}")", rollout.deployment.metadata().name());
  const std::optional<Time> deadline = ProgressDeadline(rollout.deployment);
  if (IsComplete(rollout)) {
    SetProgress(rollout, "True", kRolledOut, subject + " has successfully progressed.");
  } else if (HasMoved(rollout.state.deployment.status(), status) || ProgressReason(rollout.deployment) == kRolledOut) {
    // The second case is a rollout whose start went unreported, as when that write lost a race.
    SetProgress(rollout, "True", "ReplicaSetUpdated", subject + " is progressing.");
  } else if (deadline && rollout.now >= *deadline) {
    SetProgress(rollout, "False", "ProgressDeadlineExceeded", subject + " has timed out progressing.");
  }
}

std::optional<Time> ProgressDeadline(const apps::v1::Deployment& deployment) {
  const auto* condition = api::FindCondition(deployment.status().conditions(), kProgressing);
  if (!condition || deployment.spec().paused() || !HasProgressDeadline(deployment.spec())) return std::nullopt;
  if (condition->reason() == kRolledOut || condition->reason() == "ProgressDeadlineExceeded") return std::nullopt;
  // The timestamp has lost its fraction of a second, which must not shorten the wait.
  const Duration allowed = std::chrono::seconds(int64_t{deployment.spec().progress_deadline_seconds()} + 1);
  return std::min(api::TimeOf(condition->last_update_time()), Time::max() - allowed) + allowed;
}

}  // namespace skiff::controllers
