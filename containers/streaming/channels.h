#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "net/http/server.h"

namespace skiff::containers {

// As the WebSocket protocol numbers them.
enum class Channel : unsigned char { kStdin, kStdout, kStderr, kStatus, kResize };

// Kubernetes' connection to a remote command, over WebSocket or SPDY. One fiber may receive while another sends.
class Channels {
 public:
  struct Input {
    Channel channel = Channel::kStdin;
    std::string data;
    bool last = false;
  };

  // The protocol to speak, or why the request has none.
  static Result<std::string> Negotiate(const net::HttpRequest& request);
  // Upgrades the connection, and waits for a SPDY client to open the channels that it asked for.
  static Result<std::unique_ptr<Channels>> Accept(net::Exchange& exchange, const std::string& protocol,
                                                  const std::set<Channel>& wanted);
  virtual ~Channels() = default;

  // An error once the client has gone.
  virtual Result<Input> Receive() = 0;
  virtual Result<> Send(Channel channel, std::string_view data) = 0;
  // Ends every channel, after which the client hangs up.
  virtual void Close() = 0;
  virtual void Shutdown() = 0;
};

}  // namespace skiff::containers
