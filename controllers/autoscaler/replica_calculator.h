#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

// How many replicas one metric calls for.
namespace skiff::controllers {

// For so long after its start, a pod's CPU counts only while it is ready.
inline constexpr Duration kPodInitialization = std::chrono::minutes(5);

// The pods that the target's selector matches, and what they use.
struct PodSample {
  std::vector<core::v1::Pod> pods;
  std::map<std::string, metrics::v1beta1::PodMetrics> usage;  // By the pod's name.
};

// What a metrics adapter has given for one metric, in thousandths, by the name of the object that each describes.
using MetricValues = std::multimap<std::string, double>;

// How far the ratio of usage to its target may stray from 1 without consequence.
struct Tolerance {
  double down = 0.1;
  double up = 0.1;
};

struct Proposal {
  int64_t replicas = 0;
  autoscaling::v2::MetricStatus status;
  std::string metric;  // As Kubernetes names it in conditions and events.
  std::string why;     // With the numbers.
};

// For a Resource or ContainerResource metric. The error says why it cannot be computed.
Result<Proposal> ProposeReplicas(const autoscaling::v2::MetricSpec& metric, const PodSample& sample, int64_t current,
                                 Tolerance tolerance, Time now);

// The same for a Pods, Object or External metric. `running` is how many replicas the target says that it has.
Result<Proposal> ProposeFromValues(const autoscaling::v2::MetricSpec& metric, const Result<MetricValues>& values,
                                   const PodSample& sample, int64_t current, int64_t running, Tolerance tolerance);

}  // namespace skiff::controllers
