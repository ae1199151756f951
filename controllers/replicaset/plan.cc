#include "controllers/replicaset/plan.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "api/conditions.h"
#include "api/selector/selector.h"
#include "controllers/runner/pod_control.h"
#include "controllers/runner/replica_limit.h"

namespace skiff::controllers {
namespace {

// A pass makes no more than this, so that a mistyped count can be corrected before it fills the memory.
constexpr int64_t kMaxPodsPerPass = 500;

// Pods of about the same age are equals, so that it is not always the newest that goes.
int RoughAge(int64_t since, Time now) {
  constexpr int64_t kMaxSeconds = int64_t{1} << 32;
  const int64_t present = api::Timestamp(now).seconds();
  const int64_t seconds = present - std::clamp(since, present - kMaxSeconds, present);
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(seconds) * 1'000'000'000));
}

// The pod that is least missed comes first.
auto DeletionRank(const Object& object, Time now) {
  const PodFacts& pod = object.pod;
  return std::tuple(pod.bound, pod.phase, pod.ready, pod.deletion_cost, pod.ready ? RoughAge(pod.ready_since, now) : 0,
                    -int64_t{pod.restarts}, RoughAge(object.created, now), -pod.ready_since, object.uid);
}

std::string_view WhyExpendable(const PodFacts& pod) {
  if (!pod.bound) return "has no node";
  if (pod.phase != Phase::kRunning) return "is not running";
  return pod.ready ? "is among the cheapest and newest" : "is not ready";
}

// Takes the surplus out of `active`.
std::vector<Action> DeleteSurplusPods(std::vector<const Object*>& active, size_t wanted, Time now) {
  std::vector<std::pair<decltype(DeletionRank(*active.front(), now)), const Object*>> ranked;
  ranked.reserve(active.size());
  for (const Object* pod : active) ranked.emplace_back(DeletionRank(*pod, now), pod);
  std::partial_sort(ranked.begin(), ranked.end() - static_cast<std::ptrdiff_t>(wanted), ranked.end());
  std::transform(ranked.rbegin(), ranked.rend(), active.begin(), [](const auto& entry) { return entry.second; });
  const std::string surplus =
      fmt::format("wants {}, has {}", Count(static_cast<int64_t>(wanted), "pod"), active.size());
  std::vector<Action> deletions;
  for (; active.size() > wanted; active.pop_back()) {
    const Object& pod = *active.back();
    deletions.push_back(PodDeletion(pod, fmt::format("{}: this one {}", surplus, WhyExpendable(pod.pod))));
  }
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

// Returns when the next ready pod will count as available, if any is yet to.
template <typename Set>
std::optional<Time> CountPods(Set& set, std::span<const Object* const> active, Time now) {
  const api::LabelSelector template_labels = api::LabelSelector::Equalities(set.spec().template_().metadata().labels());
  const int64_t wait = set.spec().min_ready_seconds();
  const int64_t present = api::Timestamp(now).seconds();
  std::optional<uint64_t> full_labels;
  std::optional<int64_t> next_ready_since;
  int32_t labelled = 0;
  int32_t ready = 0;
  int32_t available = 0;
  for (const Object* object : active) {
    if (object->labels == full_labels || template_labels.Matches(object->meta())) {
      full_labels = object->labels;
      ++labelled;
    }
    if (!object->pod.ready) continue;
    ++ready;
    const int64_t since = object->pod.ready_since;
    if (wait == 0 || (since > 0 && since <= present - wait)) {
      ++available;
    } else if (since > 0) {
      // The bound keeps a time from the far future within what a Time can hold.
      next_ready_since = std::min({since, next_ready_since.value_or(since), present + INT32_MAX});
    }
  }
  auto& status = *set.mutable_status();
  status.set_replicas(static_cast<int32_t>(active.size()));
  status.set_fully_labeled_replicas(labelled);
  status.set_ready_replicas(ready);
  status.set_available_replicas(available);
  status.set_observed_generation(set.metadata().generation());
  if (!next_ready_since) return std::nullopt;
  return Time(std::chrono::seconds(*next_ready_since + wait));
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

template <typename Set>
Plan PlanReplicas(const Set& set, std::span<const Object* const> pods, bool may_resize, Time now,
                  int64_t max_replicas) {
  std::vector<const Object*> active;
  active.reserve(pods.size());
  std::copy_if(pods.begin(), pods.end(), std::back_inserter(active),
               [](const Object* pod) { return IsActivePod(*pod); });

  Plan plan;
  Set counted = set;
  plan.again_at = CountPods(counted, active, now);
  const int64_t missing = may_resize ? set.spec().replicas() - static_cast<int64_t>(active.size()) : 0;
  if (missing != 0) {
    plan.on_failure = [set, counted, now](const Action& failed, const Error& error) {
      return ReportPodFailure(set, counted, failed, error, now);
    };
  }
  const std::optional<std::string> excess =
      missing > 0 ? ExceedsReplicaLimit(set.spec().replicas(), set.spec().ByteSizeLong(), max_replicas) : std::nullopt;
  if (missing > 0 && !excess) {
    CreateMissingPods(plan, set, static_cast<int64_t>(active.size()));
    // The new pods will bring another pass, whose report makes this one needless; but not if it has bad news, on
    // which a rollout's safety depends, or the count is far from complete.
    if (missing <= kMaxPodsPerPass && counted.status().available_replicas() >= set.status().available_replicas()) {
      return plan;
    }
  } else if (missing < 0) {
    plan.Then(DeleteSurplusPods(active, static_cast<size_t>(set.spec().replicas()), now));
    plan.again_at = CountPods(counted, active, now);
  }
  ReportReplicaLimit(plan, *counted.mutable_status()->mutable_conditions(), excess, now);
  ReportOnPods(plan, set, counted);
  return plan;
}

}  // namespace

Plan PlanReplicaSet(const apps::v1::ReplicaSet& set, std::span<const Object* const> pods, bool may_resize, Time now,
                    int64_t max_replicas) {
  return PlanReplicas(set, pods, may_resize, now, max_replicas);
}

Plan PlanReplicationController(const core::v1::ReplicationController& controller, std::span<const Object* const> pods,
                               bool may_resize, Time now, int64_t max_replicas) {
  return PlanReplicas(controller, pods, may_resize, now, max_replicas);
}

}  // namespace skiff::controllers
