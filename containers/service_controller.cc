#include "containers/service_controller.h"

#include <utility>
#include <vector>

#include "containers/lister.h"
#include "containers/pod/unsupported.h"

namespace skiff::containers {

ServiceController::ServiceController(controllers::Context context, NodeState& node)
    : context_(std::move(context)), node_(node), proxy_([&node](const Backend& backend) {
        // A slice's UID is anyone's to write, so only a plain one may become part of a path.
        const bool pod = !backend.pod_uid.empty() && backend.pod_uid.find_first_of("./") == std::string::npos;
        return node.runtime.SocketsOf(pod ? backend.pod_uid : kGateway);
      }) {}

void ServiceController::Notice(const controllers::Delta& delta) {
  if (delta.object().Is<core::v1::Service>() || delta.object().Is<discovery::v1::EndpointSlice>())
    context_.queue.Add(key_);
}

controllers::Plan ServiceController::Reconcile(const controllers::Key& /*key*/, Time now) {
  const ServiceList services = ListDecoded<core::v1::Service>(context_.cache);
  const SliceList slices = ListDecoded<discovery::v1::EndpointSlice>(context_.cache);
  controllers::Plan plan;
  std::vector<controllers::Action> updates;
  for (const auto& service : services) {
    if (!Listen(*service, slices)) plan.again_at = now + std::chrono::seconds(1);
    if (service->spec().type() != "LoadBalancer" || !service->status().load_balancer().ingress().empty()) continue;
    core::v1::Service updated = *service;
    updated.mutable_status()->mutable_load_balancer()->add_ingress()->set_ip(kNodeAddress);
    updates.push_back(controllers::UpdateStatus(updated, "the node is its load balancer"));
  }
  proxy_.DropOthers();
  claimed_ports_.clear();
  reported_last_ = std::exchange(reported_, {});
  plan.Then(std::move(updates));
  return plan;
}

void ServiceController::GatewayStarted() {
  ++gateway_life_;
  context_.enqueue(key_);
}

bool ServiceController::Listen(const core::v1::Service& service, const SliceList& slices) {
  for (const std::string& line : UnsupportedFields(service)) WarnOnce(service, "UnsupportedField", line);
  bool listening = true;
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    if (port.protocol() != "TCP" || !HasClusterIp(service)) continue;
    std::vector<Proxy::Frontend> frontends;
    if (port.node_port() != 0) frontends.push_back({kNodeAddress, port.node_port()});
    if (service.spec().type() == "LoadBalancer") frontends.push_back({kNodeAddress, port.port()});
    if (gateway_life_ > 0) frontends.push_back({service.spec().cluster_ip(), port.port(), gateway_life_});
    for (const Proxy::Frontend& frontend : frontends) {
      const bool on_host = frontend.network == 0;
      if (on_host && !claimed_ports_.emplace(frontend.port).second) {
        if (port.port() != port.node_port()) {
          WarnOnce(service, "FailedToListen",
                   fmt::format("another Service has {}:{}", frontend.address, frontend.port));
        }
        continue;
      }
      const Result<int> served = proxy_.Serve(frontend, on_host ? nullptr : node_.runtime.SocketsOf(kGateway),
                                              BackendsOf(service, port, slices));
      if (!served.ok() && (on_host || node_.engine_ready)) WarnOnce(service, "FailedToListen", served.error().message);
      listening &= served.ok();
    }
  }
  return listening;
}

void ServiceController::WarnOnce(const core::v1::Service& service, std::string reason, const std::string& message) {
  const std::string key = service.metadata().uid() + message;
  if (reported_.insert(key).second && !reported_last_.contains(key))
    node_.Record(service, controllers::WarningEvent(std::move(reason), message));
}

}  // namespace skiff::containers
