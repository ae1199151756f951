#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// autoscaling/v1 as a view of autoscaling/v2, between canonical bytes. What v1 has no field for travels in the
// annotations that Kubernetes uses, so reading an autoscaler as v1 and writing it back loses nothing.
namespace skiff::apiserver {

inline constexpr std::string_view kAutoscalerMetrics = "autoscaling.alpha.kubernetes.io/metrics";
inline constexpr std::string_view kAutoscalerBehavior = "autoscaling.alpha.kubernetes.io/behavior";
inline constexpr std::string_view kAutoscalerCurrentMetrics = "autoscaling.alpha.kubernetes.io/current-metrics";
inline constexpr std::string_view kAutoscalerConditions = "autoscaling.alpha.kubernetes.io/conditions";

Result<std::string> AutoscalerAsV1(std::string_view v2);
// kBadRequest if one of the annotations cannot be read.
Result<std::string> AutoscalerAsV2(std::string_view v1);

}  // namespace skiff::apiserver
