#pragma once

#include <set>
#include <string>

#include "containers/pod/state.h"
#include "containers/services/proxy.h"
#include "controllers/runner/controller.h"

namespace skiff::containers {

// What kube-proxy and a load balancer would do. It listens for each Service on its cluster IP inside the gateway, and
// on loopback.
class ServiceController final : public controllers::Controller {
 public:
  ServiceController(controllers::Context context, NodeState& node);

  void Notice(const controllers::Delta& delta) override;
  controllers::Plan Reconcile(const controllers::Key& key, Time now) override;

  // The gateway has a new network namespace, or one that this node has not seen.
  void GatewayStarted();

 private:
  // False if something is to be tried again.
  bool Listen(const core::v1::Service& service, const SliceList& slices);
  void WarnOnce(const core::v1::Service& service, std::string reason, const std::string& message);

  const controllers::Context context_;
  NodeState& node_;
  // Services compete for ports on loopback, so one key stands for them all.
  const controllers::Key key_ = controllers::KeyFor<core::v1::Service>("", "");
  Proxy proxy_;
  int gateway_life_ = 0;
  std::set<int> claimed_ports_;          // On loopback, in this pass.
  std::set<std::string> reported_;       // In this pass.
  std::set<std::string> reported_last_;  // In the one before.
};

}  // namespace skiff::containers
