#include "controllers/disruption/plan.h"

#include <algorithm>
#include <utility>

#include "api/disruption.h"
#include "api/int_or_percent.h"

namespace skiff::controllers {
namespace {

using policy::v1::PodDisruptionBudget;
using policy::v1::PodDisruptionBudgetStatus;

meta::v1::Time EvictionTime(int64_t seconds) {
  meta::v1::Time time;
  time.set_seconds(seconds);
  return time;
}

Time DisruptionDeadline(const meta::v1::Time& since) { return api::TimeOf(since) + kDisruptionTimeout; }

// Percentages round up, of either kind: 50% of 5 pods keeps 3 as minAvailable, and lets 3 go as maxUnavailable.
int64_t DesiredHealthy(const policy::v1::PodDisruptionBudgetSpec& spec, int64_t expected) {
  if (!spec.has_max_unavailable()) return api::ScaledValue(spec.min_available(), expected, api::Rounding::kUp);
  return std::max<int64_t>(0, expected - api::ScaledValue(spec.max_unavailable(), expected, api::Rounding::kUp));
}

std::vector<Event> RemarksOnBudget(const PodDisruptionBudget& budget, const BudgetTally& tally) {
  std::vector<Event> events;
  if (tally.pods == 0) events.push_back(NormalEvent("NoPods", "No matching pods found"));
  if (tally.unmanaged > 0 && DependsOnScale(budget)) {
    events.push_back(WarningEvent("UnmanagedPods",
                                  fmt::format("No controller says how many are expected of {}; only a whole number in "
                                              "minAvailable can protect such pods",
                                              Count(tally.unmanaged, "selected pod"))));
  }
  for (const std::string& name : tally.overdue) {
    events.push_back(WarningEvent("NotDeleted", fmt::format("Pod {} was evicted, but not deleted within {}", name,
                                                            FormatDuration(kDisruptionTimeout))));
  }
  return events;
}

Plan ForbidDisruptions(const PodDisruptionBudget& budget, const Error& error, Time now) {
  PodDisruptionBudget reported = budget;
  PodDisruptionBudgetStatus& status = *reported.mutable_status();
  status.set_disruptions_allowed(0);
  api::SetCondition(*status.mutable_conditions(),
                    {api::kDisruptionAllowed, "False", api::kBudgetSyncFailed, error.message}, now)
      .set_observed_generation(status.observed_generation());
  if (api::Encode(status) == api::Encode(budget.status())) return {};
  const std::string why = "the expected pods cannot be counted: " + error.message;
  return PlanOf(UpdateStatus(reported, why).WithEvent(WarningEvent("CalculateExpectedPodCountFailed", why)));
}

}  // namespace

BudgetTally TallyBudget(const PodDisruptionBudget& budget, const BudgetPods& pods, const DisruptedPods& carried_out,
                        Time now) {
  BudgetTally tally{.pods = pods.size(), .healthy = pods.healthy(), .unmanaged = pods.unmanaged()};
  for (const auto& [name, time] : budget.status().disrupted_pods()) {
    const BudgetPods::Pod* pod = pods.Find(name);
    if (pod == nullptr || pod->terminating || carried_out.contains(name)) continue;
    if (now < DisruptionDeadline(time)) {
      tally.disrupted[name] = time.seconds();
      tally.healthy -= pod->healthy ? 1 : 0;
    } else {
      tally.overdue.push_back(name);
    }
  }
  std::ranges::sort(tally.overdue);
  return tally;
}

bool DependsOnScale(const PodDisruptionBudget& budget) {
  return budget.spec().has_max_unavailable() || budget.spec().min_available().type() != 0;
}

Plan PlanBudgetStatus(const PodDisruptionBudget& budget, const BudgetTally& tally, const Result<int64_t>& scale,
                      Time now) {
  if (!scale.ok()) return ForbidDisruptions(budget, scale.error(), now);
  int64_t expected = budget.spec().has_min_available() ? tally.pods : 0;
  if (DependsOnScale(budget)) expected = std::min<int64_t>(*scale, INT32_MAX);

  Plan plan;
  PodDisruptionBudget reported = budget;
  PodDisruptionBudgetStatus& status = *reported.mutable_status();
  status.set_observed_generation(budget.metadata().generation());
  status.set_expected_pods(static_cast<int32_t>(expected));
  status.set_current_healthy(tally.healthy);
  status.set_desired_healthy(static_cast<int32_t>(DesiredHealthy(budget.spec(), expected)));
  status.set_disruptions_allowed(expected > 0 ? std::max(0, tally.healthy - status.desired_healthy()) : 0);
  api::SetDisruptionAllowedCondition(status, now);
  status.clear_disrupted_pods();
  for (const auto& [name, seconds] : tally.disrupted) {
    const Time deadline = DisruptionDeadline((*status.mutable_disrupted_pods())[name] = EvictionTime(seconds));
    plan.again_at = std::min(deadline, plan.again_at.value_or(deadline));
  }
  if (api::Encode(status) == api::Encode(budget.status())) return plan;

  // The write fails if an eviction has spent from the budget since it was read, so none is ever forgotten.
  plan.Then(UpdateStatus(
      reported, fmt::format("{} of {} expected, {} needed: {} allowed", Count(tally.healthy, "healthy pod"), expected,
                            status.desired_healthy(), Count(status.disruptions_allowed(), "disruption"))));
  plan.events = RemarksOnBudget(budget, tally);
  return plan;
}

Plan PlanStaleDisruptionTarget(core::v1::Pod pod, Time now) {
  const core::v1::PodCondition* target = api::FindCondition(pod.status().conditions(), api::kDisruptionTarget);
  // A kubelet ends the pod itself, without a deletion.
  if (target == nullptr || target->status() != "True" || target->reason() == "TerminationByKubelet") return {};
  const Time deadline = DisruptionDeadline(target->last_transition_time());
  if (now < deadline) return {.again_at = deadline};
  api::SetCondition(*pod.mutable_status()->mutable_conditions(), {api::kDisruptionTarget, "False"}, now);
  return PlanOf(UpdateStatus(pod, fmt::format("it was chosen for a disruption, but not deleted within {}",
                                              FormatDuration(kDisruptionTimeout))));
}

}  // namespace skiff::controllers
