#pragma once

#include <vector>

#include "containers/pod/state.h"
#include "containers/pod/volumes.h"

namespace skiff::containers {

// Makes each volume of the pod that names a claim a link, in the pod's folder, to where the claim's data is, and gives
// that to the pod's fsGroup. Fails while a claim is not bound.
Result<> LinkClaims(const PodState& state);

// A subPath that skiff has just made in a claim is fsGroup's only if skiff is root. This gives the group the others.
// `mounts` are the container's, from ResolveMounts.
Result<> ShareNewSubPaths(const PodState& state, const core::v1::Container& container,
                          const std::vector<BindMount>& mounts);

}  // namespace skiff::containers
