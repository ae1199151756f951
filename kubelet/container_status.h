#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "proto/core/v1/pod.pb.h"

// A container's states: waiting, running and terminated, and what a change between them does to its status.
namespace skiff::kubelet {

enum class ContainerRole { kMain, kInit, kSidecar, kEphemeral };

// Of one of a pod's initContainers.
ContainerRole InitRoleOf(const core::v1::Container& container);

// As much of a container as the rules for its pod depend on.
struct ContainerFacts {
  ContainerRole role = ContainerRole::kMain;
  std::optional<int32_t> exit_code;  // As LastExit gives it.
  bool has_run = false;
  bool started = false;  // It runs, and has passed any startup probe.
  bool active = false;   // It runs, or its node is still at work on it.
};

ContainerFacts FactsOf(ContainerRole role, const core::v1::ContainerStatus& status);

// How the newest run ended. Null if there has been none, or one is under way.
const core::v1::ContainerStateTerminated* LastExit(const core::v1::ContainerStatus& status);
// The restart count that the next run will have.
int32_t NextRestartCount(const core::v1::ContainerStatus& status);

// Of a container that has not run yet.
core::v1::ContainerStatus InitialStatus(const core::v1::PodSpec& pod, const core::v1::Container& container);

// These two keep a run that has just ended as the last state.
void SetWaiting(core::v1::ContainerStatus& status, std::string reason, std::string message);
void SetRunning(core::v1::ContainerStatus& status, std::string container_id, int32_t restart_count, Time now);

// With the reason that the code alone gives.
core::v1::ContainerStateTerminated ExitWith(int32_t code, Time now);
// Ends the run that is under way.
void SetTerminated(core::v1::ContainerStatus& status, ContainerRole role, core::v1::ContainerStateTerminated exit);
// A container that waits for a restart which will not come shows how it ended instead.
void CancelRestart(core::v1::ContainerStatus& status);

}  // namespace skiff::kubelet
