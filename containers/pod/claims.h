#pragma once

#include "containers/pod/state.h"

namespace skiff::containers {

// Makes each volume of the pod that names a claim a link, in the pod's folder, to where the claim's data is, and gives
// that to the pod's fsGroup. Fails while a claim is not bound.
Result<> LinkClaims(const PodState& state);

}  // namespace skiff::containers
