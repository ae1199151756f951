#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/fiber.h"
#include "base/result.h"

namespace skiff::client {
class Controls;
}

namespace skiff::v1 {
class HistoryRequest;
}

namespace skiff::apiserver {

class Authenticator;
class FlowControl;
class Registry;
class SharedMessage;
class Ticket;

// Gives what Controls::History does, without a copy for each client.
using SharedHistory = std::function<Result<>(const v1::HistoryRequest& request, Ticket& ticket, SharedMessage& reply)>;

struct GrpcServerOptions {
  std::string address = "127.0.0.1";
  int port = 0;  // 0 picks a free one.
  std::string certificate_pem;
  std::string key_pem;
  std::string client_ca_pem;  // Empty if clients cannot present certificates.
  FlowControl* flow_control = nullptr;
  SharedHistory history;
  size_t max_calls = 20000;  // Of all connections, each of which has a fiber. Lowered to fit the limits on memory.
  std::chrono::milliseconds first_message_timeout = std::chrono::seconds(30);
};

// The gRPC front. Start only opens the port: the gRPC library, with its threads and memory, is set up when the
// first client connects.
class GrpcServer {
 public:
  // Each call runs as a fiber on one of the loops. All that is passed must outlive the server.
  static Result<std::unique_ptr<GrpcServer>> Start(const GrpcServerOptions& options, Registry& registry,
                                                   Authenticator& authenticator, client::Controls& controls,
                                                   const std::vector<Loop*>& loops);

  // Ends open streams, cancels the calls that take long, and waits for them. Blocks the thread, so it must not run
  // on one of the loops.
  virtual ~GrpcServer() = default;

  virtual int port() const = 0;
};

}  // namespace skiff::apiserver
