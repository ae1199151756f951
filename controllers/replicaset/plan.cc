#include "controllers/replicaset/plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "api/conditions.h"
#include "controllers/runner/options.h"
#include "controllers/runner/pod_control.h"
#include "controllers/runner/replica_limit.h"

namespace skiff::controllers {
namespace {

// A pass makes no more than this, so that a mistyped count can be corrected before it fills the memory.
constexpr int64_t kMaxPodsPerPass = 500;

std::string_view WhyExpendable(const PodFacts& pod) {
  if (!pod.bound) return "has no node";
  if (pod.phase != Phase::kRunning) return "is not running";
  return pod.ready ? "is among the cheapest and newest" : "is not ready";
}

std::vector<Action> DeleteSurplusPods(std::span<const Object* const> surplus, int64_t wanted) {
  const std::string counts = fmt::format("wants {}, has {}", Count(wanted, "pod"), wanted + std::ssize(surplus));
  std::vector<Action> deletions;
  for (const Object* pod : surplus)
    deletions.push_back(PodDeletion(*pod, fmt::format("{}: this one {}", counts, WhyExpendable(pod->pod))));
  return deletions;
}

template <typename Set>
void CreateMissingPods(Plan& plan, const Set& set, int64_t active) {
  const int64_t wanted = set.spec().replicas();
  const int64_t missing = std::min(wanted - active, kMaxPodsPerPass);
  const Action create =
      PodCreation(PodFromTemplate(set.spec().template_(), set),
                  fmt::format("wants {}, has {}: creating {}", Count(wanted, "pod"), active, missing));
  ThenCreatePods(plan, std::vector<Action>(static_cast<size_t>(missing), create));
}

template <typename Set>
void SetPodCounts(Set& set, const ReplicaTally::Counts& counts) {
  auto& status = *set.mutable_status();
  status.set_replicas(counts.active);
  status.set_fully_labeled_replicas(counts.labelled);
  status.set_ready_replicas(counts.ready);
  status.set_available_replicas(counts.available);
  status.set_observed_generation(set.metadata().generation());
}

template <typename Set>
void ReportOnPods(Plan& plan, const Set& before, const Set& after) {
  const auto& status = after.status();
  if (api::Encode(before.status()) == api::Encode(status)) return;
  plan.Then(
      UpdateStatus(after, fmt::format("{} of {} wanted: {} ready, {} available", Count(status.replicas(), "pod"),
                                      after.spec().replicas(), status.ready_replicas(), status.available_replicas())));
}

// `counted` has the status of the pods as they were before the attempt.
template <typename Set>
Plan ReportPodFailure(const Set& set, Set counted, const Action& failed, const Error& error, Time now) {
  Plan plan;
  if (IsRace(error) || failed.request.resource.name != "pods") return plan;
  const bool creating = failed.request.verb == client::Verb::kCreate;
  const char* reason = creating ? "FailedCreate" : "FailedDelete";
  const auto* known = api::FindCondition(counted.status().conditions(), "ReplicaFailure");
  if (known == nullptr || known->status() != "True" || TellsOfReplicaLimit(known->message())) {
    api::SetCondition(*counted.mutable_status()->mutable_conditions(),
                      {"ReplicaFailure", "True", reason, error.message}, now);
  }
  ReportOnPods(plan, set, counted);
  plan.events.push_back(
      WarningEvent(reason, fmt::format("Error {}: {}", creating ? "creating" : "deleting", error.message)));
  return plan;
}

}  // namespace

template <typename Set>
Plan PlanReplicas(const Set& set, const ReplicaTally& pods, bool may_resize, Time now, int64_t max_replicas) {
  Plan plan{.again_at = pods.next_available()};
  Set counted = set;
  SetPodCounts(counted, pods.counts());
  const int64_t active = pods.counts().active;
  const int64_t missing = may_resize ? set.spec().replicas() - active : 0;
  if (missing != 0) {
    plan.on_failure = [set, counted, now](const Action& failed, const Error& error) {
      return ReportPodFailure(set, counted, failed, error, now);
    };
  }
  const std::optional<std::string> excess =
      missing > 0 ? ExceedsReplicaLimit(set.spec().replicas(), set.spec().ByteSizeLong(), max_replicas) : std::nullopt;
  if (missing > 0 && !excess) {
    CreateMissingPods(plan, set, active);
    // The new pods will bring another pass, whose report makes this one needless; but not if it has bad news, on
    // which a rollout's safety depends, or the count is far from complete.
    if (missing <= kMaxPodsPerPass && counted.status().available_replicas() >= set.status().available_replicas()) {
      return plan;
    }
  } else if (missing < 0) {
    const std::vector<const Object*> surplus = pods.MostExpendable(static_cast<size_t>(-missing));
    plan.Then(DeleteSurplusPods(surplus, set.spec().replicas()));
    SetPodCounts(counted, pods.CountsWithout(surplus));
  }
  ReportReplicaLimit(plan, *counted.mutable_status()->mutable_conditions(), excess, now);
  ReportOnPods(plan, set, counted);
  return plan;
}

template Plan PlanReplicas(const apps::v1::ReplicaSet&, const ReplicaTally&, bool, Time, int64_t);
template Plan PlanReplicas(const core::v1::ReplicationController&, const ReplicaTally&, bool, Time, int64_t);

Plan PlanReplicaSet(const apps::v1::ReplicaSet& set, std::span<const Object* const> pods, bool may_resize, Time now) {
  ReplicaTally tally(set.spec());
  for (const Object* pod : pods) tally.Add(*pod, now);
  return PlanReplicas(set, tally, may_resize, now, kDefaultMaxReplicas);
}

}  // namespace skiff::controllers
