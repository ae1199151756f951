#pragma once

#include <set>
#include <string>

#include "containers/pod/context.h"
#include "containers/services/endpoints.h"
#include "containers/services/proxy.h"

namespace skiff::containers {

// Keeps each Service's EndpointSlices, and listens for it: on its cluster IP inside the gateway, and on loopback.
class ServiceKeeper {
 public:
  explicit ServiceKeeper(NodeContext& node) : node_(node) {}

  // Returns once the node is leaving.
  void Run();
  void Wake() { wake_.Notify(); }
  // The gateway has a new network namespace, or one that this node has not seen.
  void GatewayStarted();

 private:
  // Each is false if something is to be tried again.
  bool KeepSlices(const ServiceList& services);
  bool KeepListening(Proxy& proxy, const core::v1::Service& service, const SliceList& slices);
  bool KeepStatus(const core::v1::Service& service);

  void WarnOnce(const core::v1::Service& service, std::string_view reason, const std::string& message);

  NodeContext& node_;
  int gateway_life_ = 0;
  std::set<int> claimed_ports_;          // On loopback, in this pass.
  std::set<std::string> reported_;       // In this pass.
  std::set<std::string> reported_last_;  // In the one before.
  Signal wake_;
};

}  // namespace skiff::containers
