#pragma once

#include "containers/engine/runtime.h"
#include "net/http/server.h"

namespace skiff::containers {

// Serves `exec`, or else `attach`, to its end. An error means that nothing has been sent.
Result<> ServeRemoteCommand(const Runtime& runtime, const core::v1::Pod& pod, bool attach, net::Exchange& exchange);

}  // namespace skiff::containers
