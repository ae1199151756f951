#pragma once

#include "base/result.h"
#include "net/http/server.h"
#include "net/stream.h"

namespace skiff::containers {

// Serves `portforward` to its end, over SPDY that may be tunnelled in a WebSocket. Connections go to the loopback
// address of the network that `sockets` belong to. An error means that nothing has been sent.
Result<> ServePortForward(const net::SocketSource& sockets, net::Exchange& exchange);

}  // namespace skiff::containers
