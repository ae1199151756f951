#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/sim/simulation.h"
#include "controllers/runner/plan.h"
#include "kubelet/container_status.h"

namespace skiff::controllers {

// What the containers of one simulated pod share as they are moved on to the present.
struct PodMoment {
  const api::PodScript& script;
  const core::v1::Pod& pod;
  Time now;
  // When the node last changed the pod. Timestamps count whole seconds, and this gives the latest its fraction back.
  std::optional<Time> last_change;

  std::optional<Time> next_change;
  std::vector<Event> events;
  // Why a container's variables cannot be set, by its name.
  std::map<std::string, std::string> config_errors;

  // Whether `delay` has passed since the timestamp. If not, next_change allows for it.
  bool HasPassed(const meta::v1::Time& since, Duration delay);
};

// Takes one container one step further, if one is due.
void AdvanceContainer(const core::v1::Container& container, kubelet::ContainerRole role, PodMoment& moment,
                      core::v1::ContainerStatus& status);
// One of these starts once, is never ready, and runs until its pod ends.
void AdvanceEphemeralContainer(const core::v1::Container& container, PodMoment& moment,
                               core::v1::ContainerStatus& status);

}  // namespace skiff::controllers
