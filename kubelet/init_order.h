#pragma once

#include <cstddef>
#include <span>

#include "kubelet/container_status.h"

// The order in which a pod's containers start and stop. Each span has the initContainers and then the others, as the
// spec lists them.
namespace skiff::kubelet {

// Whether each init container has succeeded and each sidecar has started.
bool IsInitComplete(std::span<const ContainerFacts> containers);
// Whether that must once have been so, since a main container has run. A sidecar that fails later holds up nothing.
bool WasInitialized(std::span<const ContainerFacts> containers);

// Until the pod is initialized, init containers and sidecars go one by one. Then init containers run no more. An
// ephemeral container waits for none.
bool MayStart(std::span<const ContainerFacts> containers, size_t index, bool initialized);
// While the grace period lasts, a sidecar outlives all that started after it.
bool MayStop(std::span<const ContainerFacts> containers, size_t index, bool grace_is_over);

}  // namespace skiff::kubelet
