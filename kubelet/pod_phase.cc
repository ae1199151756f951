#include "kubelet/pod_phase.h"

#include <algorithm>

#include "kubelet/restart.h"

namespace skiff::kubelet {

bool IsTerminal(const core::v1::PodStatus& status) {
  return status.phase() == "Succeeded" || status.phase() == "Failed";
}

bool IsFinished(std::string_view policy, std::span<const ContainerFacts> containers) {
  for (const ContainerFacts& container : containers) {
    const bool done = IsDone(policy, container);
    if (container.role == ContainerRole::kInit && done && container.exit_code != 0) return true;
    if (container.role == ContainerRole::kMain && !done) return false;
  }
  return true;
}

std::string_view PhaseOf(const core::v1::PodStatus& status, bool finished) {
  if (IsTerminal(status)) return status.phase() == "Failed" ? "Failed" : "Succeeded";
  const auto all = [&containers = status.container_statuses()](auto holds) {
    return !containers.empty() && std::all_of(containers.begin(), containers.end(), holds);
  };
  if (finished) {
    return all([](const auto& c) { return LastExit(c) && LastExit(c)->exit_code() == 0; }) ? "Succeeded" : "Failed";
  }
  return all([](const auto& c) { return c.state().has_running() || LastExit(c); }) ? "Running" : "Pending";
}

}  // namespace skiff::kubelet
