#include "containers/services/udp_proxy.h"

#include <algorithm>

#include "base/log.h"

namespace skiff::containers {
namespace {

// As long as Linux tracks a flow that has been answered.
constexpr auto kFlowIdleLimit = std::chrono::seconds(120);
constexpr size_t kMaxFlowsPerPort = 512;

}  // namespace

UdpProxy::~UdpProxy() {
  for (const auto& [frontend, route] : routes_) route->Close();
  fibers_.Join();
}

void UdpProxy::Route::Close() {
  socket->Shutdown();
  for (const auto& [client, flow] : flows) flow->socket->Shutdown();
}

Result<int> UdpProxy::Serve(const Proxy::Frontend& frontend, const net::SocketSource& source,
                            std::vector<Backend> backends, std::chrono::seconds affinity) {
  if (!routes_.contains(frontend)) {
    auto route = std::make_shared<Route>();
    route->socket = SKIFF_TRY(net::UdpSocket::Bind(frontend.address, frontend.port, {source}));
    routes_.emplace(frontend, route);
    fibers_.Spawn(*Loop::Current(), [this, route] { RelayRequests(route); });
  }
  Route& route = *routes_[frontend];
  route.balancer.Update(std::move(backends), affinity);
  route.wanted = true;
  for (const auto& [client, flow] : route.flows) {
    if (!route.balancer.Has(flow->backend)) flow->socket->Shutdown();
  }
  return route.socket->port();
}

void UdpProxy::DropOthers() {
  std::erase_if(routes_, [](const auto& entry) {
    if (std::exchange(entry.second->wanted, false)) return false;
    entry.second->Close();
    return true;
  });
}

void UdpProxy::RelayRequests(const std::shared_ptr<Route>& route) {
  for (; !route->socket->shut_down(); Yield()) {
    const Result<net::UdpSocket::Datagram> request = route->socket->Receive();
    if (!request.ok()) continue;
    const Result<std::shared_ptr<Flow>> flow = FlowOf(route, request->sender);
    if (!flow.ok()) {
      log::Debug("a datagram for a Service is lost: {}", flow.error().message);
      continue;
    }
    (*flow)->used = After({});
    (*flow)->socket->Send(request->bytes);
  }
}

Result<std::shared_ptr<UdpProxy::Flow>> UdpProxy::FlowOf(const std::shared_ptr<Route>& route,
                                                         const net::Address& client) {
  const std::string key(reinterpret_cast<const char*>(client.native()), client.size);
  auto& flows = route->flows;
  if (const auto found = flows.find(key); found != flows.end() && !found->second->socket->shut_down())
    return found->second;

  const std::vector<Backend> candidates = route->balancer.Candidates(client, After({}));
  if (candidates.empty()) return Fail(Reason::kServiceUnavailable, "it has no endpoints");
  auto flow = std::make_shared<Flow>(Flow{client, candidates.front(), nullptr, After({})});
  route->balancer.Remember(client, flow->backend, flow->used);
  flow->socket =
      SKIFF_TRY(net::UdpSocket::Connect(flow->backend.address, flow->backend.port, {sockets_(flow->backend)}));
  // That may have waited.
  if (route->socket->shut_down() || !route->balancer.Has(flow->backend))
    return Fail(Reason::kServiceUnavailable, "its endpoint has been withdrawn");

  // A resolver asks each question from a new port, so the oldest flow is likely to be over.
  if (flows.size() >= kMaxFlowsPerPort) {
    const auto oldest = std::ranges::min_element(flows, {}, [](const auto& entry) { return entry.second->used; });
    oldest->second->socket->Shutdown();
    flows.erase(oldest);
  }
  flows[key] = flow;
  fibers_.Spawn(*Loop::Current(), [route, key, flow] {
    RelayReplies(*route, *flow);
    if (const auto found = route->flows.find(key); found != route->flows.end() && found->second == flow)
      route->flows.erase(found);
  });
  return flow;
}

void UdpProxy::RelayReplies(const Route& route, Flow& flow) {
  for (; After({}) < flow.used + kFlowIdleLimit; Yield()) {
    const Result<net::UdpSocket::Datagram> reply = flow.socket->Receive(flow.used + kFlowIdleLimit);
    if (reply.Is(Reason::kTimeout)) continue;
    if (!reply.ok()) return;
    flow.used = After({});
    route.socket->SendTo(flow.client, reply->bytes);
  }
}

}  // namespace skiff::containers
