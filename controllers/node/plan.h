#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controllers/node/missing_config.h"
#include "controllers/node/resize.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/pod.pb.h"

// How a simulated node runs a pod.
namespace skiff::controllers {

// Moments that the pod's own timestamps give only to the second. Losing them costs no more than that precision.
struct PodMemory {
  std::optional<Time> last_change;
  std::optional<Time> deletion_seen;
  // The ConfigMaps and Secrets that the last plan waits for.
  std::vector<Key> awaited;
  bool awaits_room = false;  // Its resize is deferred.
};

// What bears on a pod from outside it.
struct PodSurroundings {
  std::string host_ip;
  std::string pod_ip;       // For a pod that has none.
  api::StringMap defaults;  // Its namespace's annotations.
  bool jobs_end = false;    // The pods of Jobs and of Helm's hooks end unless they are told not to.
  std::vector<MissingConfig> missing;
  kubelet::NodeRoom room;  // For a pod that awaits a resize.
};

// Runs the pod as its annotations direct. Writes only when a container's state changes, so it leaves alone what
// others put in the status meanwhile.
Plan PlanSimulatedPod(const core::v1::Pod& pod, const PodSurroundings& surroundings, PodMemory& memory, Time now);

}  // namespace skiff::controllers
