#pragma once

#include "net/http/server.h"
#include "net/stream.h"

namespace skiff::containers {

inline constexpr std::string_view kChannelProtocol = "v4.channel.k8s.io";

// Forwards one connection to each port in the query's `ports`, over a WebSocket. Each has two channels, for data and
// for errors, and a message starts with its channel's number. An error means that nothing has been sent.
Result<> ServeChannelPortForward(const net::SocketSource& sockets, net::Exchange& exchange);

}  // namespace skiff::containers
