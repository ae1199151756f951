#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/fiber.h"
#include "base/result.h"

namespace skiff::client {
class Controls;
}

namespace skiff::apiserver {

class Authenticator;
class Registry;

struct GrpcServerOptions {
  std::string address = "127.0.0.1";
  int port = 0;  // 0 picks a free one.
  std::string certificate_pem;
  std::string key_pem;
  std::string client_ca_pem;  // Empty if clients cannot present certificates.
};

// The gRPC front. Start only opens the port: the gRPC library, with its threads and memory, is set up when the
// first client connects.
class GrpcServer {
 public:
  // Each call runs as a fiber on one of the loops. All that is passed must outlive the server.
  static Result<std::unique_ptr<GrpcServer>> Start(const GrpcServerOptions& options, Registry& registry,
                                                   Authenticator& authenticator, client::Controls& controls,
                                                   const std::vector<Loop*>& loops);

  // Ends open streams, and waits for the calls that are inside the registry or the controls. Blocks the thread, so
  // it must not run on one of the loops.
  virtual ~GrpcServer() = default;

  virtual int port() const = 0;
};

}  // namespace skiff::apiserver
