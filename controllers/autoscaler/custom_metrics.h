#pragma once

#include <string>

#include "controllers/autoscaler/replica_calculator.h"
#include "controllers/runner/controller.h"

namespace skiff::controllers {

// Whether it comes from custom.metrics.k8s.io or external.metrics.k8s.io.
bool IsAggregatedMetric(const autoscaling::v2::MetricSpec& metric);

// Reads a Pods, Object or External metric. `pod_selector` is the target's. There is at least one value.
Result<MetricValues> ReadAggregatedMetric(const Context& context, const autoscaling::v2::MetricSpec& metric,
                                          const std::string& namespace_name, const std::string& pod_selector);

}  // namespace skiff::controllers
