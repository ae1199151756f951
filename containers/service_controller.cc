#include "containers/service_controller.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "api/object.h"
#include "base/log.h"
#include "containers/dns/resolv_conf.h"
#include "containers/lister.h"
#include "containers/pod/unsupported.h"
#include "controllers/endpoints/pod_slices.h"

namespace skiff::containers {
namespace {

// A pod on the host's network, and the API server, are reached from the host.
bool IsOnHost(const Backend& backend, const NodeOptions& options) {
  return (!backend.pod_uid.empty() && IsLoopback(backend.address)) ||
         (backend.address == options.api_server_ip && backend.port == options.api_server_port);
}

net::SocketSource TcpSocketsToward(const Runtime& runtime, const Backend& backend) {
  if (IsOnHost(backend, runtime.options())) return nullptr;
  // A slice's UID is anyone's to write, so only a plain one may become part of a path.
  const bool pod = !backend.pod_uid.empty() && backend.pod_uid.find_first_of("./") == std::string::npos;
  return runtime.SocketsOf(pod ? backend.pod_uid : kGateway);
}

// Not from the pod's sandbox, which may be of a release that hands out no UDP sockets.
net::SocketSource UdpSocketsToward(const Runtime& runtime, const Backend& backend) {
  return IsOnHost(backend, runtime.options()) ? nullptr : runtime.UdpSocketsOf(kGateway);
}

// By the path of the Service that each names.
std::map<std::string, SliceList> SlicesByService(const controllers::Cache& cache) {
  std::map<std::string, SliceList> grouped;
  for (const auto& slice : ListDecoded<discovery::v1::EndpointSlice>(cache)) {
    const meta::v1::ObjectMeta& metadata = slice->metadata();
    const auto service = api::ValueOf(metadata.labels(), controllers::kServiceNameLabel);
    grouped[controllers::PathOf(metadata.namespace_(), service)].push_back(slice);
  }
  return grouped;
}

}  // namespace

ServiceController::ServiceController(controllers::Context context, NodeState& node)
    : context_(std::move(context)),
      node_(node),
      dns_address_(ClusterDnsAddress(node.runtime.service_range())),
      tcp_proxy_([&node](const Backend& backend) { return TcpSocketsToward(node.runtime, backend); }),
      udp_proxy_([&node](const Backend& backend) { return UdpSocketsToward(node.runtime, backend); }),
      dns_(ClusterZone(dns_address_), DnsForwarder(node.runtime.options().resolv_conf)) {}

void ServiceController::Notice(const controllers::Delta& delta) {
  const controllers::Object& object = delta.object();
  if (object.Is<core::v1::Service>() || object.Is<discovery::v1::EndpointSlice>()) context_.queue.Add(key_);
  if (!object.Is<core::v1::Pod>()) return;
  if (pods_with_host_ports_.erase(object.key()) > 0) context_.queue.Add(key_);
  if (delta.after == nullptr || !object.pod.bound) return;
  auto pod = std::make_shared<const core::v1::Pod>(object.Decode<core::v1::Pod>());
  if (pod->spec().node_name() != kNodeName || RoutesOf(*pod).empty()) return;
  pods_with_host_ports_.emplace(object.key(), std::move(pod));
  context_.queue.Add(key_);
}

controllers::Plan ServiceController::Reconcile(const controllers::Key& /*key*/, Time now) {
  const NodeOptions& options = node_.runtime.options();
  std::map<std::string, SliceList> slices = SlicesByService(context_.cache);
  ClusterZone zone(dns_address_);
  std::vector<Claim> claims;
  std::vector<controllers::Action> updates;
  for (const auto& service : ListDecoded<core::v1::Service>(context_.cache)) {
    const meta::v1::ObjectMeta& metadata = service->metadata();
    for (const std::string& line : UnsupportedFields(*service))
      WarnOnce(*service, metadata.uid(), "UnsupportedField", line);
    const SliceList own = SlicesOf(*service, slices[controllers::PathOf(metadata.namespace_(), metadata.name())]);
    zone.Add(*service, own);
    std::vector<PortRoute> routes = RoutesOf(*service, own);
    // Its slice is missing without the `endpoints` controller, and after a restart has the old port for a while.
    if (IsApiServerService(*service) && options.api_server_port != 0) {
      for (PortRoute& route : routes) route.backends = {{options.api_server_ip, options.api_server_port}};
    }
    AddClaims(service, std::move(routes), claims);

    if (service->spec().type() != "LoadBalancer" || !service->status().load_balancer().ingress().empty()) continue;
    core::v1::Service updated = *service;
    updated.mutable_status()->mutable_load_balancer()->add_ingress()->set_ip(kNodeAddress);
    updates.push_back(controllers::UpdateStatus(updated, "the node is its load balancer"));
  }
  for (const auto& [key, pod] : pods_with_host_ports_) AddClaims(pod, RoutesOf(*pod), claims);

  controllers::Plan plan;
  const bool resolving = ServeDns(std::move(zone));
  if (!ServeAll(std::move(claims)) || !resolving) plan.again_at = now + std::chrono::seconds(1);
  reported_last_ = std::exchange(reported_, {});
  plan.Then(std::move(updates));
  return plan;
}

void ServiceController::GatewayStarted() {
  ++gateway_life_;
  context_.enqueue(key_);
}

template <typename T>
void ServiceController::AddClaims(const std::shared_ptr<const T>& owner, std::vector<PortRoute> routes,
                                  std::vector<Claim>& claims) {
  for (PortRoute& route : routes) claims.push_back({std::move(route), owner, &owner->metadata()});
}

bool ServiceController::ServeDns(ClusterZone zone) {
  dns_.SetZone(std::move(zone));
  const int life = gateway_life_;
  if (life == dns_gateway_life_) return true;
  const Result<int> listening =
      dns_.Listen(dns_address_, kDnsPort, node_.runtime.SocketsOf(kGateway), node_.runtime.UdpSocketsOf(kGateway));
  if (listening.ok()) {
    dns_gateway_life_ = life;
  } else {
    log::Debug("the DNS server waits for the gateway: {}", listening.error().message);
  }
  return listening.ok();
}

bool ServiceController::ServeAll(std::vector<Claim> claims) {
  // Among its like the older comes first, so that a newcomer cannot take a port that is in use.
  std::ranges::stable_sort(claims, {}, [](const Claim& claim) {
    return std::pair(claim.route.kind, api::TimeOf(claim.metadata->creation_timestamp()));
  });
  std::map<std::tuple<std::string, int, std::string>, const Claim*> holders;
  bool listening = true;
  for (const Claim& claim : claims) {
    const PortRoute& route = claim.route;
    const bool on_host = route.kind != PortRoute::Kind::kClusterIp;
    if (!on_host && gateway_life_ == 0) continue;
    const auto warn = [&](const std::string& why) {
      WarnOnce(*claim.owner, claim.metadata->uid(), "FailedToListen", why);
    };
    if (const auto [held, fresh] = holders.try_emplace({route.address, route.port, route.protocol}, &claim); !fresh) {
      const Claim& holder = *held->second;
      warn(fmt::format("{}:{}/{} is taken by the {} {}/{}", route.address, route.port, route.protocol,
                       holder.route.kind == PortRoute::Kind::kHostPort ? "pod" : "Service",
                       holder.metadata->namespace_(), holder.metadata->name()));
      continue;
    }
    const Result<int> served = Serve(route);
    if (!served.ok() && (on_host || node_.engine_ready)) warn(served.error().message);
    listening &= served.ok();
  }
  tcp_proxy_.DropOthers();
  udp_proxy_.DropOthers();
  return listening;
}

Result<int> ServiceController::Serve(const PortRoute& route) {
  const bool on_host = route.kind != PortRoute::Kind::kClusterIp;
  const Proxy::Frontend frontend{route.address, route.port, on_host ? 0 : gateway_life_};
  const Runtime& runtime = node_.runtime;
  if (route.protocol == "UDP")
    return udp_proxy_.Serve(frontend, on_host ? nullptr : runtime.UdpSocketsOf(kGateway), route.backends,
                            route.affinity);
  return tcp_proxy_.Serve(frontend, on_host ? nullptr : runtime.SocketsOf(kGateway), route.backends, route.affinity);
}

void ServiceController::WarnOnce(const api::Message& about, const std::string& uid, std::string reason,
                                 const std::string& message) {
  const std::string key = uid + message;
  if (reported_.insert(key).second && !reported_last_.contains(key))
    node_.Record(about, controllers::WarningEvent(std::move(reason), message));
}

}  // namespace skiff::containers
