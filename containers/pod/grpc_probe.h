#pragma once

#include <string>

#include "net/socket.h"

namespace skiff::containers {

// Calls grpc.health.v1.Health/Check over a new connection, and succeeds if the answer is SERVING. Shutting the socket
// down ends the call.
Result<> CheckGrpcHealth(const net::Socket& connection, const std::string& authority, const std::string& service,
                         Deadline deadline);

}  // namespace skiff::containers
