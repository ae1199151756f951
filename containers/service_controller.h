#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "containers/dns/server.h"
#include "containers/pod/state.h"
#include "containers/services/proxy.h"
#include "containers/services/routes.h"
#include "containers/services/udp_proxy.h"
#include "controllers/runner/controller.h"

namespace skiff::containers {

// What kube-proxy, CoreDNS and a load balancer would do. It listens on cluster IPs inside the gateway, and for node
// ports, load balancers and host ports on loopback.
class ServiceController final : public controllers::Controller {
 public:
  ServiceController(controllers::Context context, NodeState& node);

  void Notice(const controllers::Delta& delta) override;
  controllers::Plan Reconcile(const controllers::Key& key, Time now) override;

  // The gateway has a new network namespace, or one that this node has not seen.
  void GatewayStarted();

 private:
  // A route, and the Service or pod that wants it.
  struct Claim {
    PortRoute route;
    std::shared_ptr<const api::Message> owner;
    const meta::v1::ObjectMeta* metadata = nullptr;  // The owner's.
  };

  template <typename T>
  static void AddClaims(const std::shared_ptr<const T>& owner, std::vector<PortRoute> routes,
                        std::vector<Claim>& claims);

  // These are false if something is to be tried again.
  bool ServeDns(ClusterZone zone);
  bool ServeAll(std::vector<Claim> claims);
  Result<int> Serve(const PortRoute& route);
  void WarnOnce(const api::Message& about, const std::string& uid, std::string reason, const std::string& message);

  const controllers::Context context_;
  NodeState& node_;
  // They compete for ports on loopback, so one key stands for all Services and pods.
  const controllers::Key key_ = controllers::KeyFor<core::v1::Service>("", "");
  const std::string dns_address_;
  Proxy tcp_proxy_;
  UdpProxy udp_proxy_;
  DnsServer dns_;
  std::map<controllers::Key, std::shared_ptr<const core::v1::Pod>> pods_with_host_ports_;
  int gateway_life_ = 0;
  int dns_gateway_life_ = 0;             // The one in which the DNS server listens.
  std::set<std::string> reported_;       // In this pass.
  std::set<std::string> reported_last_;  // In the one before.
};

}  // namespace skiff::containers
