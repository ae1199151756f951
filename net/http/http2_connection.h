#pragma once

#include "net/http/connection.h"

namespace skiff::net {

enum class Http2Ending {
  kBroken,
  kIdle,
  kBusy,  // The client may still be sending, and have replies to read.
};

// Serves a connection whose handshake has agreed on HTTP/2, until it ends and its handlers have returned. The socket
// is pinned to the calling fiber's loop, where each request gets a fiber of its own.
Http2Ending ServeHttp2(HttpServerState& server, ConnectionControl& control, Socket& socket, TlsStream& tls);

}  // namespace skiff::net
