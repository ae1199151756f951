#include "controllers/nodelifecycle/pod_plan.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "api/conditions.h"
#include "kubelet/pod_conditions.h"
#include "kubelet/pod_phase.h"

namespace skiff::controllers::nodelifecycle {
namespace {

// Time for a node that was deleted to register again.
constexpr Duration kOrphanQuarantine = std::chrono::seconds(40);

void SetDisruptionTarget(core::v1::Pod& pod, std::string_view reason, const std::string& why, Time now) {
  api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"DisruptionTarget", "True", reason, why}, now)
      .set_observed_generation(pod.metadata().generation());
}

// The phase comes first, for the sake of whoever holds the pod with a finalizer until it has ended.
Plan PlanForcedRemoval(core::v1::Pod pod, const std::string& why) {
  Plan plan;
  if (!kubelet::IsTerminal(pod.status())) {
    pod.mutable_status()->set_phase("Failed");
    plan.Then(UpdateStatus(pod, why));
  }
  if (!pod.metadata().has_deletion_timestamp() || pod.metadata().deletion_grace_period_seconds() > 0) {
    Action removal = Delete(pod, why);
    removal.request.delete_options.set_grace_period_seconds(0);
    plan.Then(std::move(removal));
  }
  return plan;
}

Plan PlanOrphan(core::v1::Pod pod, Time since, Time now) {
  if (now < since + kOrphanQuarantine) return {.again_at = since + kOrphanQuarantine};
  const std::string why = fmt::format("its node, {}, no longer exists", pod.spec().node_name());
  SetDisruptionTarget(pod, "DeletionByPodGC", why, now);
  return PlanForcedRemoval(std::move(pod), why);
}

// How long a pod may stay on its node, and the taint that says so.
struct Stay {
  const core::v1::Taint* taint;
  Duration limit;
};

// Nothing if it tolerates every taint for ever.
std::optional<Stay> ShortestStay(const Tolerations& tolerations, const Taints& taints) {
  constexpr int64_t kMaxSeconds = int64_t{100} * 365 * 24 * 3600;  // Safe to add to any time of ours.
  std::optional<Stay> shortest;
  for (const core::v1::Taint& taint : taints) {
    const core::v1::Toleration* toleration = FindToleration(tolerations, taint);
    if (toleration != nullptr && !toleration->has_toleration_seconds()) continue;
    const std::chrono::seconds limit(
        toleration != nullptr ? std::clamp<int64_t>(toleration->toleration_seconds(), 0, kMaxSeconds) : 0);
    if (!shortest || limit < shortest->limit) shortest = Stay{&taint, limit};
  }
  return shortest;
}

// A deletion, and so no business of disruption budgets.
Plan PlanTaintEviction(core::v1::Pod pod, const Stay& stay, Time now) {
  const std::string why = fmt::format(
      "{} has the taint {}:NoExecute, which the pod {}", pod.spec().node_name(), stay.taint->key(),
      stay.limit == Duration::zero() ? "does not tolerate" : "tolerates for only " + FormatDuration(stay.limit));
  SetDisruptionTarget(pod, "DeletionByTaintManager", why, now);
  Plan plan = PlanOf(UpdateStatus(pod, why));
  plan.Then(Delete(pod, why).WithEvent(NormalEvent("TaintManagerEviction", why)));
  return plan;
}

Action MarkNotReady(core::v1::Pod pod, Time now) {
  const std::string why = fmt::format("its node, {}, is not Ready", pod.spec().node_name());
  api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"Ready", "False", kubelet::kNodeNotReady, why}, now);
  return UpdateStatus(pod, why).WithEvent(WarningEvent("NodeNotReady", why));
}

void TrackSince(std::optional<Time>& since, bool holds, Time now) {
  since = holds ? std::optional(since.value_or(now)) : std::nullopt;
}

}  // namespace

Plan PlanPod(core::v1::Pod pod, const NodeTrouble& node, PodHistory& history, Time now) {
  const bool terminating = pod.metadata().has_deletion_timestamp();
  if (pod.spec().node_name().empty())
    return terminating ? PlanForcedRemoval(std::move(pod), "it is deleted, and has no node to end it") : Plan();

  const std::optional<Stay> stay = terminating ? std::nullopt : ShortestStay(pod.spec().tolerations(), node.no_execute);
  TrackSince(history.orphaned_since, node.gone, now);
  TrackSince(history.tainted_since, stay.has_value(), now);
  if (!node.not_ready) history.marked_not_ready = false;

  if (node.gone) return PlanOrphan(std::move(pod), *history.orphaned_since, now);
  if (node.out_of_service && terminating)
    return PlanForcedRemoval(std::move(pod), "it is deleted, and its node is out of service");
  Plan plan;
  if (stay) {
    plan.again_at = *history.tainted_since + stay->limit;
    if (now >= *plan.again_at) return PlanTaintEviction(std::move(pod), *stay, now);
  }
  if (node.not_ready && !history.marked_not_ready && api::Holds(pod.status().conditions(), "Ready"))
    plan.Then(MarkNotReady(std::move(pod), now));
  return plan;
}

}  // namespace skiff::controllers::nodelifecycle
