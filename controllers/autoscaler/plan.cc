#include "controllers/autoscaler/plan.h"

#include <string>
#include <utility>

#include "api/quantity.h"

namespace skiff::controllers {
namespace {

using autoscaling::v2::HorizontalPodAutoscaler;

struct ScaleDecision {
  int64_t replicas = 0;
  std::string cause;  // As Kubernetes words it, for the Event.
  std::string why;
};

// One pass: the autoscaler as it is to be reported, and the Events on the way.
class AutoscalingPass {
 public:
  AutoscalingPass(const HorizontalPodAutoscaler& autoscaler, const ScalingObservation& seen, ScalingHistory& history,
                  Time now)
      : found_(autoscaler), draft_(autoscaler), seen_(seen), history_(history), now_(now) {}

  Plan Run() && {
    if (!seen_.scale) {
      Obstruct(*seen_.obstacle);
      return Report(seen_.obstacle->message);
    }
    if (history_.proposals.empty()) history_.proposals.push_back({now_, current()});
    Find({"AbleToScale", "True", "SucceededGetScale", "the target's current scale could be read"});
    draft_.mutable_status()->set_current_replicas(static_cast<int32_t>(current()));
    draft_.mutable_status()->clear_current_metrics();
    const Result<ScaleDecision> decision = Decide();
    if (!decision.ok()) return Report(decision.error().message);
    if (decision->replicas != current()) return Rescale(*decision);
    draft_.mutable_status()->set_desired_replicas(static_cast<int32_t>(current()));
    return Report(fmt::format("{}: stays at {}", decision->why, current()));
  }

 private:
  int64_t current() const { return seen_.scale->spec().replicas(); }

  void Find(const api::ConditionUpdate& update) {
    api::SetCondition(*draft_.mutable_status()->mutable_conditions(), update, now_);
  }

  Error Obstruct(const ScalingObservation::Obstacle& obstacle) {
    Find({obstacle.condition, "False", obstacle.reason, obstacle.message});
    const std::string_view reason = obstacle.event_reason.empty() ? obstacle.reason : obstacle.event_reason;
    plan_.events.push_back(WarningEvent(std::string(reason), obstacle.message));
    return {.message = obstacle.message};
  }

  Result<ScaleDecision> Decide() {
    const auto& spec = found_.spec();
    if (current() == 0 && spec.min_replicas() != 0) {
      Find({"ScalingActive", "False", "ScalingDisabled",
            "scaling is disabled since the replica count of the target is zero"});
      return ScaleDecision{0, "", "a target at zero turns autoscaling off"};
    }
    if (current() > spec.max_replicas()) {
      return ScaleDecision{spec.max_replicas(), "Current number of replicas above Spec.MaxReplicas",
                           fmt::format("maxReplicas is {}", spec.max_replicas())};
    }
    if (current() < spec.min_replicas()) {
      return ScaleDecision{spec.min_replicas(), "Current number of replicas below Spec.MinReplicas",
                           fmt::format("minReplicas is {}", spec.min_replicas())};
    }
    if (seen_.obstacle) return Obstruct(*seen_.obstacle);
    const Proposal proposal = SKIFF_TRY(HighestProposal());
    Find({"ScalingActive", "True", "ValidMetricFound", "a replica count could be calculated from " + proposal.metric});
    const NormalizedReplicas normalized = NormalizeReplicas(spec, current(), proposal.replicas, history_, now_);
    Find(normalized.able_to_scale);
    Find(normalized.limited);
    ScaleDecision decision{
        normalized.replicas,
        normalized.replicas > current() ? proposal.metric + " above target" : "All metrics below target", proposal.why};
    if (normalized.stabilized != proposal.replicas)
      decision.why += fmt::format("; the stabilization window says {}", normalized.stabilized);
    if (normalized.replicas != normalized.stabilized)
      decision.why += fmt::format("; limited to {} ({})", normalized.replicas, normalized.limited.reason);
    return decision;
  }

  Tolerance ToleranceOfSpec() const {
    const auto of = [](const autoscaling::v2::HPAScalingRules& rules, double usual) {
      return rules.has_tolerance() ? static_cast<double>(api::MilliValue(rules.tolerance().text()).value_or(0)) / 1000
                                   : usual;
    };
    const auto& behavior = found_.spec().behavior();
    return {.down = of(behavior.scale_down(), Tolerance().down), .up = of(behavior.scale_up(), Tolerance().up)};
  }

  // A metric that cannot be read might have called for more, so it forbids scaling down, but not up.
  Result<Proposal> HighestProposal() {
    std::optional<Proposal> highest;
    std::optional<Event> first_failure;
    for (const autoscaling::v2::MetricSpec& metric : found_.spec().metrics()) {
      const auto values = seen_.values.find(draft_.status().current_metrics_size());
      Result<Proposal> proposal = values == seen_.values.end()
                                      ? ProposeReplicas(metric, seen_.sample, current(), ToleranceOfSpec(), now_)
                                      : ProposeFromValues(metric, values->second, seen_.sample, current(),
                                                          seen_.scale->status().replicas(), ToleranceOfSpec());
      autoscaling::v2::MetricStatus& status = *draft_.mutable_status()->add_current_metrics();
      if (!proposal.ok()) {
        plan_.events.push_back(WarningEvent(fmt::format("FailedGet{}Metric", metric.type()), proposal.error().message));
        if (!first_failure) first_failure = plan_.events.back();
        continue;
      }
      status = proposal->status;
      if (!highest || proposal->replicas > highest->replicas) highest = *std::move(proposal);
    }
    if (highest && (!first_failure || highest->replicas >= current())) return *std::move(highest);
    const Event failure = first_failure.value_or(WarningEvent("InvalidMetricSourceType", "no metric is given"));
    const std::string message = "the HPA was unable to compute the replica count: " + failure.message;
    Find({"ScalingActive", "False", failure.reason, message});
    plan_.events.push_back(WarningEvent("FailedComputeMetricsReplicas", failure.message));
    return Error{.message = message};
  }

  // The write carries the resourceVersion that was read, so it never overrules a change that it has not seen.
  Plan Rescale(const ScaleDecision& decision) {
    autoscaling::v1::Scale scale = *seen_.scale;
    scale.mutable_spec()->set_replicas(static_cast<int32_t>(decision.replicas));
    const std::string summary = fmt::format("New size: {}; reason: {}", decision.replicas, decision.cause);
    const std::string why = fmt::format("{}: {} → {}", decision.why, current(), decision.replicas);
    plan_.Then(Action{{.verb = client::Verb::kUpdate,
                       .resource = seen_.target,
                       .namespace_name = found_.metadata().namespace_(),
                       .name = found_.spec().scale_target_ref().name(),
                       .subresource = "scale",
                       .body = scale.SerializeAsString(),
                       .reason = why},
                      NormalEvent("SuccessfulRescale", summary)});
    plan_.on_failure = [unscaled = draft_, summary, now = now_](const Action& failed, const Error& error) {
      if (IsRace(error) || failed.request.subresource != "scale") return Plan();
      HorizontalPodAutoscaler refused = unscaled;
      const std::string message = "the target's scale could not be updated: " + error.message;
      api::SetCondition(*refused.mutable_status()->mutable_conditions(),
                        {"AbleToScale", "False", "FailedUpdateScale", message}, now);
      return Plan{{{UpdateStatus(refused, message)}},
                  {WarningEvent("FailedRescale", summary + "; error: " + error.message)}};
    };
    history_.changes.push_back({now_, decision.replicas - current()});
    Find({"AbleToScale", "True", "SucceededRescale",
          fmt::format("the target's scale was updated to {}", decision.replicas)});
    draft_.mutable_status()->set_desired_replicas(static_cast<int32_t>(decision.replicas));
    *draft_.mutable_status()->mutable_last_scale_time() = api::Timestamp(now_);
    return Report(why);
  }

  Plan Report(std::string why) {
    if (api::Encode(draft_.status()) != api::Encode(found_.status())) plan_.Then(UpdateStatus(draft_, std::move(why)));
    return std::move(plan_);
  }

  const HorizontalPodAutoscaler& found_;
  HorizontalPodAutoscaler draft_;
  const ScalingObservation& seen_;
  ScalingHistory& history_;
  const Time now_;
  Plan plan_;
};

}  // namespace

Plan PlanAutoscaling(const HorizontalPodAutoscaler& autoscaler, const ScalingObservation& seen, ScalingHistory& history,
                     Time now) {
  return AutoscalingPass(autoscaler, seen, history, now).Run();
}

}  // namespace skiff::controllers
