#pragma once

#include <cstdint>
#include <deque>

#include "api/conditions.h"
#include "base/clock.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"

// What stands between the metrics' proposal and the scale: stabilization windows, policies and the bounds.
namespace skiff::controllers {

// What an autoscaler remembers. As on Kubernetes, a restart loses it.
struct ScalingHistory {
  struct Entry {
    Time time;
    int64_t replicas = 0;
  };

  std::deque<Entry> proposals;
  std::deque<Entry> changes;  // How many were added; negative if removed.
};

// Whether no window or policy holds anything whose passing would make a difference.
bool IsSteady(const ScalingHistory& history, Time now);

struct NormalizedReplicas {
  int64_t stabilized = 0;
  int64_t replicas = 0;
  api::ConditionUpdate able_to_scale;
  api::ConditionUpdate limited;
};

// Adds the proposal to the history. `current` must be within the bounds.
NormalizedReplicas NormalizeReplicas(const autoscaling::v2::HorizontalPodAutoscalerSpec& spec, int64_t current,
                                     int64_t proposed, ScalingHistory& history, Time now);

}  // namespace skiff::controllers
