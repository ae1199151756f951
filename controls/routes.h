#pragma once

#include "apiserver/flowcontrol/flow_control.h"
#include "controls/local_controls.h"
#include "net/http/server.h"

namespace skiff {

// The test controls under /skiff/v1/, for a request that is authorized.
Result<net::HttpResponse> ServeControl(LocalControls& controls, const net::HttpRequest& request);
// The same, but the history is streamed, and a control that waits ends when its client has gone. An error means that
// nothing has been sent.
Result<> ServeControl(LocalControls& controls, net::Exchange& exchange, apiserver::Ticket& ticket);

}  // namespace skiff
