#include "controllers/history/progress.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>

#include "api/conditions.h"
#include "api/rollout/controller_revisions.h"
#include "controllers/history/revisions.h"

namespace skiff::controllers {
namespace {

using apps::v1::ControllerRevision;

constexpr std::string_view kSetProgressing = "Progressing";
constexpr std::string_view kSetRollingOut = "RollingOut";
constexpr std::string_view kSetRolloutHeld = "RolloutHeld";
constexpr std::string_view kSetRolledOut = "RolloutComplete";
constexpr std::string_view kSetDeadlineExceeded = "ProgressDeadlineExceeded";

// Timestamps have lost their fraction of a second, which must not shorten the wait.
Time DeadlineAfter(Time progress, Duration allowed) {
  constexpr Duration kSecond = std::chrono::seconds(1);
  return std::min(progress, Time::max() - allowed - kSecond) + allowed + kSecond;
}

}  // namespace

template <typename Set>
std::optional<Time> ReportSetProgress(const SetState<Set>& state, const ControllerRevision& update, RolloutStage stage,
                                      const PodTally& pods, Time now, Set& reported) {
  auto& conditions = *reported.mutable_status()->mutable_conditions();
  const Result<Duration> allowed = api::ProgressDeadlineOf(state.set.metadata());
  const std::string subject = fmt::format("Revision {} ", update.revision());
  const auto* before = api::FindCondition(state.set.status().conditions(), kSetProgressing);
  // Pods that come and go after a rollout has ended are not a new one, nor is the arrival of the annotation.
  bool ended = before == nullptr && IsHealthyRevision(update) && !pods.has_old_pods;
  const bool wanted = state.fixes && allowed.ok();
  if (!wanted || (before != nullptr && !before->message().starts_with(subject))) {
    api::RemoveCondition(conditions, kSetProgressing);
    before = nullptr;
  }
  if (!wanted) return std::nullopt;
  ended |= before != nullptr && before->reason() == kSetRolledOut;

  const auto report = [&](std::string_view status, std::string_view reason, const char* predicate) {
    const api::ConditionUpdate update{kSetProgressing, status, reason, subject + predicate};
    return api::TimeOf(api::SetCondition(conditions, update, now).last_transition_time());
  };
  if (ended || stage == RolloutStage::kComplete) {
    report("True", kSetRolledOut, "has rolled out.");
    return std::nullopt;
  }
  if (stage == RolloutStage::kHeld) {
    report("Unknown", kSetRolloutHeld, "has rolled out as far as the update strategy allows.");
    return std::nullopt;
  }
  const bool missed = before != nullptr && before->reason() == kSetDeadlineExceeded;
  if (missed && pods.last_progress < api::TimeOf(before->last_transition_time())) return std::nullopt;
  const Time began = report("True", kSetRollingOut, "is rolling out.");
  const Time deadline = DeadlineAfter(std::max(began, pods.last_progress), *allowed);
  if (now < deadline) return deadline;
  report("False", kSetDeadlineExceeded, "has timed out progressing.");
  return std::nullopt;
}

template <typename Set>
bool HasMissedDeadline(const Set& set) {
  const auto* condition = api::FindCondition(set.status().conditions(), kSetProgressing);
  return condition != nullptr && condition->reason() == kSetDeadlineExceeded;
}

template <typename Set>
std::optional<Plan> PlanSetAutoRollback(const SetState<Set>& state, const ControllerRevision& failed) {
  const meta::v1::ObjectMeta& metadata = state.set.metadata();
  if (api::ValueOf(metadata.annotations(), api::kAutoRollbackAnnotation) != "true") return std::nullopt;
  const auto was_abandoned_as = [](const ControllerRevision& revision, int64_t number) {
    return api::ValueOf(revision.metadata().annotations(), api::kAbandonedAnnotation) == std::to_string(number);
  };
  // The revision on which an automatic rollback has landed gets no second one.
  for (const ControllerRevision& revision : state.revisions) {
    if (was_abandoned_as(revision, failed.revision() - 1)) return std::nullopt;
  }
  apps::v1::RollbackConfig last_healthy;
  last_healthy.set_last_healthy(true);
  const Result<api::Revision> target = api::PickRollbackTarget(
      api::RevisionHistory(metadata, state.set.spec().template_(), state.revisions), last_healthy);
  if (!target.ok()) return std::nullopt;

  const std::string why = fmt::format("revision {} missed its progress deadline of {}", failed.revision(),
                                      api::ValueOf(metadata.annotations(), api::kProgressDeadlineAnnotation));
  Plan plan;
  if (!was_abandoned_as(failed, failed.revision())) {
    ControllerRevision abandoned = failed;
    (*abandoned.mutable_metadata()->mutable_annotations())[api::kAbandonedAnnotation] =
        std::to_string(failed.revision());
    plan.Then(Update(abandoned, why + ": marked, so that only one automatic rollback follows"));
  }
  const api::Resource& resource = api::ResourceOf<Set>();
  const std::string reason = resource.type.kind + "Rollback";
  Set restored = state.set;
  api::RestoreRevision(restored, *target);
  plan.Then(Update(restored, fmt::format("{}: back to revision {}, the last healthy one", why, target->number))
                .WithEvent(WarningEvent(
                    reason, fmt::format(R"(Rolled back {} "{}" automatically to revision {}, the last healthy one: )"
                                        "{} (ProgressDeadlineExceeded)",
                                        resource.singular, metadata.name(), target->number, why))));
  plan.on_failure = [reason](const Action& /*failed*/, const Error& error) {
    if (IsRace(error)) return Plan();
    return Plan{.events = {WarningEvent(reason + "Failed", "The rollback was refused: " + error.message)}};
  };
  return plan;
}

template std::optional<Time> ReportSetProgress(const SetState<apps::v1::StatefulSet>&, const ControllerRevision&,
                                               RolloutStage, const PodTally&, Time, apps::v1::StatefulSet&);
template std::optional<Time> ReportSetProgress(const SetState<apps::v1::DaemonSet>&, const ControllerRevision&,
                                               RolloutStage, const PodTally&, Time, apps::v1::DaemonSet&);
template bool HasMissedDeadline(const apps::v1::StatefulSet&);
template bool HasMissedDeadline(const apps::v1::DaemonSet&);
template std::optional<Plan> PlanSetAutoRollback(const SetState<apps::v1::StatefulSet>&, const ControllerRevision&);
template std::optional<Plan> PlanSetAutoRollback(const SetState<apps::v1::DaemonSet>&, const ControllerRevision&);

}  // namespace skiff::controllers
