#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/object.h"
#include "base/clock.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

// How a pod behaves on the simulated node, as its sim.skiff/ annotations direct.
namespace skiff::api {

inline constexpr char kSimulatedNode[] = "node-1";
inline constexpr char kSimulationPrefix[] = "sim.skiff/";
inline constexpr char kHelmHookAnnotation[] = "helm.sh/hook";

enum class PodFault { kNone, kImagePull, kCrashLoop, kNeverReady };

struct PodScript {
  PodFault fault = PodFault::kNone;
  Duration ready_after{};
  Duration stop_after{};
  std::optional<Duration> exit_after;
  int32_t exit_code = 0;
  bool metered = true;
  int64_t milli_cpu = 0;
  int64_t memory_bytes = 0;
  // One line for each annotation that could not be understood, and so has no effect. Sorted.
  std::vector<std::string> mistakes;
  bool never_exits = false;  // Not even if it is a Job's.
  bool strict = false;       // It waits for its ConfigMaps and Secrets.

  // The pod's fault, or else the one that the image's tag ends in.
  PodFault FaultOf(const core::v1::Container& container) const;
};

PodScript ReadPodScript(const meta::v1::ObjectMeta& pod);
// `defaults` are the annotations of its namespace, which hold where the pod's own say nothing.
PodScript ReadPodScript(const meta::v1::ObjectMeta& pod, const StringMap& defaults);

bool IsJobPod(const meta::v1::ObjectMeta& pod);
// Whether it is a Job's, or a hook of Helm's.
bool RunsToCompletion(const meta::v1::ObjectMeta& pod);

// The CPU in thousandths that a Service's pods share: 0 if it states none.
Result<int64_t> ServiceLoad(const meta::v1::ObjectMeta& service);

// What a pod uses when `shared_milli_cpu` of Services' load falls to it. Nothing unless it runs and is metered.
std::optional<metrics::v1beta1::PodMetrics> SimulatedUsage(const core::v1::Pod& pod, int64_t shared_milli_cpu,
                                                           Time now);
std::optional<metrics::v1beta1::PodMetrics> SimulatedUsage(const core::v1::Pod& pod, const PodScript& script,
                                                           int64_t shared_milli_cpu, Time now);

// What the simulated node did with the pod, as lines of a log.
std::string SimulatedLog(const core::v1::Pod& pod, bool timestamps);

}  // namespace skiff::api
