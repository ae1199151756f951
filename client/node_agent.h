#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "client/client.h"
#include "net/stream.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::net {
class Exchange;
}

namespace skiff::client {

// What only the node that runs real containers knows. The API server asks once it has authorized the request.
class NodeAgent {
 public:
  virtual ~NodeAgent() = default;

  // options.container names one of the pod's containers.
  virtual Result<std::unique_ptr<LogStream>> OpenLog(const core::v1::Pod& pod, const LogOptions& options) = 0;
  // Serves exec, attach or portforward. An error means that nothing has been sent yet.
  virtual Result<> Connect(const core::v1::Pod& pod, std::string_view subresource, net::Exchange& exchange) = 0;
  // With timestamp, window and containers filled in. Nothing if the pod has not been measured.
  virtual std::optional<metrics::v1beta1::PodMetrics> Usage(const core::v1::Pod& pod) = 0;
  // Sockets that reach the pods' addresses, to which the host may have no route. Null if its own will do.
  virtual net::SocketSource PodNetwork() { return nullptr; }
};

}  // namespace skiff::client
