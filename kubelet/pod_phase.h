#pragma once

#include <span>
#include <string_view>

#include "kubelet/container_status.h"

// Pending, Running, Succeeded or Failed.
namespace skiff::kubelet {

// Whether the pod has Succeeded or Failed, which is for good.
bool IsTerminal(const core::v1::PodStatus& status);

// Whether the restart policy has nothing more to run: an init container has failed for good, or the main ones are done.
bool IsFinished(std::string_view policy, std::span<const ContainerFacts> containers);

// By the statuses of the main containers. `finished` once nothing runs and nothing will, for whatever reason.
std::string_view PhaseOf(const core::v1::PodStatus& status, bool finished);

}  // namespace skiff::kubelet
