#pragma once

#include <map>
#include <optional>

#include "controllers/autoscaler/behavior.h"
#include "controllers/autoscaler/replica_calculator.h"
#include "controllers/runner/plan.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"

namespace skiff::controllers {

// What was read from the server for one pass.
struct ScalingObservation {
  // Why the pass cannot go on: the condition that is False for it.
  struct Obstacle {
    std::string_view condition;
    std::string_view reason;
    std::string message;
    std::string_view event_reason;  // Where it is not the condition's.
  };

  api::ResourceId target;
  std::optional<autoscaling::v1::Scale> scale;
  PodSample sample;
  std::optional<Obstacle> obstacle;            // Always set if there is no scale.
  std::map<int, Result<MetricValues>> values;  // For the Pods, Object and External metrics, by their place in the spec.
};

// Writes at most the target's scale subresource and the autoscaler's own status. A change of scale is added to
// `history`, and must be taken out again if it fails.
Plan PlanAutoscaling(const autoscaling::v2::HorizontalPodAutoscaler& autoscaler, const ScalingObservation& seen,
                     ScalingHistory& history, Time now);

}  // namespace skiff::controllers
