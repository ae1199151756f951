#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "client/client.h"
#include "client/controls.h"
#include "client/kubeconfig.h"
#include "client/retry.h"

namespace skiff::client {

// A skiff in another process, over gRPC. Must outlive its calls, watches and log streams.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual Client& client() = 0;
  virtual Controls& controls() = 0;
};

// Dials on the first call, and again whenever the server has gone away; meanwhile calls fail with
// kServiceUnavailable. `agent` is the default field manager.
Result<std::unique_ptr<Connection>> Connect(const Kubeconfig& config, const std::string& agent);
// The policy holds for every call but an eviction, whose 429 is an answer that its caller waits on in its own way.
Result<std::unique_ptr<Connection>> Connect(const Kubeconfig& config, const std::string& agent, RetryPolicy retries);

}  // namespace skiff::client
