#pragma once

#include "apiserver/flowcontrol/flow_control.h"
#include "apiserver/registry/registry.h"
#include "net/http/server.h"

namespace skiff::apiserver {

// Answers a request for a resource's path. The call has its user and that path's part of the request.
void ServeResource(Registry& registry, Call& call, net::Exchange& exchange, FlowControl* flow_control = nullptr);

}  // namespace skiff::apiserver
