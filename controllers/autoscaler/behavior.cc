#include "controllers/autoscaler/behavior.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

namespace skiff::controllers {
namespace {

using autoscaling::v2::HPAScalingRules;
using AutoscalerSpec = autoscaling::v2::HorizontalPodAutoscalerSpec;

constexpr Duration kMaxPolicyPeriod = std::chrono::minutes(30);
constexpr Duration kMaxStabilizationWindow = std::chrono::hours(1);

// The lowest proposal of the one window bounds growth, and the highest of the other bounds shrinking.
int64_t StabilizeProposal(const AutoscalerSpec& spec, int64_t current, int64_t proposed, ScalingHistory& history,
                          Time now) {
  constexpr int32_t kDefaultDownWindow = 300;
  const HPAScalingRules& down = spec.behavior().scale_down();
  const Time up_start = now - std::chrono::seconds(spec.behavior().scale_up().stabilization_window_seconds());
  const Time down_start =
      now - std::chrono::seconds(down.has_stabilization_window_seconds() ? down.stabilization_window_seconds()
                                                                         : kDefaultDownWindow);
  while (!history.proposals.empty() && history.proposals.front().time < std::min(up_start, down_start))
    history.proposals.pop_front();
  int64_t lowest = proposed;
  int64_t highest = proposed;
  for (const ScalingHistory::Entry& earlier : history.proposals) {
    if (earlier.time > up_start) lowest = std::min(lowest, earlier.replicas);
    if (earlier.time > down_start) highest = std::max(highest, earlier.replicas);
  }
  history.proposals.push_back({now, proposed});
  return spec.has_behavior() ? std::clamp(current, lowest, highest) : highest;
}

// How far the policies let the count go, counting from where each one's period began. `direction` is 1 or -1.
int64_t PolicyLimit(const HPAScalingRules& rules, int direction, int64_t current, const ScalingHistory& history,
                    Time now) {
  if (rules.select_policy() == "Disabled") return current;
  std::optional<int64_t> reach;
  for (const autoscaling::v2::HPAScalingPolicy& policy : rules.policies()) {
    int64_t start = current;
    for (const ScalingHistory::Entry& change : history.changes) {
      if (change.time > now - std::chrono::seconds(policy.period_seconds())) start -= change.replicas;
    }
    const double scaled = static_cast<double>(start) * (1 + direction * static_cast<double>(policy.value()) / 100);
    const int64_t limit = policy.type() == "Pods" ? start + int64_t{direction} * policy.value()
                                                  : static_cast<int64_t>(direction > 0 ? std::ceil(scaled) : scaled);
    const int64_t distance = direction * (limit - current);
    reach = rules.select_policy() == "Min" ? std::min(distance, reach.value_or(distance))
                                           : std::max(distance, reach.value_or(distance));
  }
  return current + direction * std::max<int64_t>(reach.value_or(INT32_MAX), 0);
}

api::ConditionUpdate DescribeStabilization(int64_t current, int64_t proposed, int64_t stabilized, bool has_behavior) {
  if (stabilized == proposed)
    return {"AbleToScale", "True", "ReadyForNewScale", "recommended size matches current size"};
  if (has_behavior && proposed >= current) {
    return {"AbleToScale", "True", "ScaleUpStabilized",
            "the lowest recommendation of the stabilization window applies"};
  }
  return {"AbleToScale", "True", "ScaleDownStabilized",
          "the highest recommendation of the stabilization window applies"};
}

api::ConditionUpdate LimitedBy(std::string_view reason, std::string_view limit) {
  return {"ScalingLimited", "True", reason, fmt::format("the desired replica count is {}", limit)};
}

}  // namespace

bool IsSteady(const ScalingHistory& history, Time now) {
  const auto differs = [&](const ScalingHistory::Entry& proposal) {
    return proposal.time > now - kMaxStabilizationWindow && proposal.replicas != history.proposals.back().replicas;
  };
  const bool changed = !history.changes.empty() && history.changes.back().time > now - kMaxPolicyPeriod;
  return !changed && std::ranges::none_of(history.proposals, differs);
}

NormalizedReplicas NormalizeReplicas(const AutoscalerSpec& spec, int64_t current, int64_t proposed,
                                     ScalingHistory& history, Time now) {
  while (!history.changes.empty() && history.changes.front().time < now - kMaxPolicyPeriod) history.changes.pop_front();

  const int64_t wanted = StabilizeProposal(spec, current, proposed, history, now);
  const int64_t highest_step = spec.has_behavior() ? PolicyLimit(spec.behavior().scale_up(), 1, current, history, now)
                                                   : std::max<int64_t>(2 * current, 4);
  const int64_t lowest_step =
      spec.has_behavior() ? PolicyLimit(spec.behavior().scale_down(), -1, current, history, now) : 0;
  const int64_t most = std::min<int64_t>(spec.max_replicas(), highest_step);
  const int64_t fewest = std::max<int64_t>(spec.min_replicas(), lowest_step);

  NormalizedReplicas normalized{
      wanted,
      wanted,
      DescribeStabilization(current, proposed, wanted, spec.has_behavior()),
      {"ScalingLimited", "False", "DesiredWithinRange", "the desired count is within the acceptable range"}};
  if (wanted > most) {
    normalized.replicas = most;
    normalized.limited = most < spec.max_replicas()
                             ? LimitedBy("ScaleUpLimit", "increasing faster than the maximum scale rate")
                             : LimitedBy("TooManyReplicas", "more than the maximum replica count");
  } else if (wanted < fewest) {
    normalized.replicas = fewest;
    normalized.limited = fewest > spec.min_replicas()
                             ? LimitedBy("ScaleDownLimit", "decreasing faster than the maximum scale rate")
                             : LimitedBy("TooFewReplicas", "less than the minimum replica count");
  }
  return normalized;
}

}  // namespace skiff::controllers
