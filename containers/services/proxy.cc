#include "containers/services/proxy.h"

#include <sys/socket.h>

#include <utility>

#include "base/log.h"

namespace skiff::containers {

Proxy::~Proxy() {
  for (const auto& [frontend, route] : routes_) route->listener->Shutdown();
  connections_->Shutdown();
  fibers_.Join();
}

Result<int> Proxy::Serve(const Frontend& frontend, const net::SocketSource& source, std::vector<Backend> backends,
                         std::chrono::seconds affinity) {
  if (!routes_.contains(frontend)) {
    auto route = std::make_shared<Route>();
    route->listener = SKIFF_TRY(net::Listener::OnTcp(frontend.address, frontend.port, source));
    routes_.emplace(frontend, route);
    fibers_.Spawn(*Loop::Current(), [this, route] { AcceptAll(route); });
  }
  routes_[frontend]->balancer.Update(std::move(backends), affinity);
  routes_[frontend]->wanted = true;
  return routes_[frontend]->listener->port();
}

void Proxy::DropOthers() {
  std::erase_if(routes_, [](const auto& entry) {
    if (std::exchange(entry.second->wanted, false)) return false;
    entry.second->listener->Shutdown();
    return true;
  });
}

void Proxy::AcceptAll(const std::shared_ptr<Route>& route) {
  constexpr size_t kMaxConnections = 4000;
  while (const std::shared_ptr<net::Socket> client = route->listener->AcceptSocket()) {
    if (open_ >= kMaxConnections) continue;
    ++open_;
    client->Join(connections_);
    fibers_.Spawn(*Loop::Current(), [this, route, client] {
      Forward(*route, *client);
      --open_;
    });
    Yield();
  }
}

// Nothing has been sent when a backend refuses, so the next can be tried unnoticed.
void Proxy::Forward(Route& route, net::Socket& client) {
  net::Address peer{.size = sizeof(sockaddr_storage)};
  getpeername(client.descriptor(), reinterpret_cast<sockaddr*>(&peer.storage), &peer.size);
  for (const Backend& backend : route.balancer.Candidates(peer, After({}))) {
    route.balancer.Remember(peer, backend, After({}));
    const auto server = net::ConnectTcp(backend.address, backend.port, After(std::chrono::seconds(10)),
                                        {sockets_(backend), connections_});
    if (server.ok()) return net::Splice(client, **server);
    log::Debug("a Service's endpoint failed: {}", server.error().message);
  }
}

}  // namespace skiff::containers
