#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "containers/services/balancer.h"
#include "net/socket.h"
#include "net/socket_group.h"
#include "net/stream.h"

namespace skiff::containers {

// Accepts TCP connections and joins each to a backend, in turn. All calls are made on one loop.
class Proxy {
 public:
  struct Frontend {
    std::string address;
    int port = 0;
    int network = 0;  // Fronts differ if this does: 0 on the host, or which life of the gateway.

    auto operator<=>(const Frontend&) const = default;
  };

  // Gives the sockets with which to reach a backend.
  explicit Proxy(std::function<net::SocketSource(const Backend&)> sockets) : sockets_(std::move(sockets)) {}
  // Cuts the open connections.
  ~Proxy();

  // Listens there, unless it already does, and returns the port. Open connections keep their backend.
  Result<int> Serve(const Frontend& frontend, const net::SocketSource& source, std::vector<Backend> backends,
                    std::chrono::seconds affinity = {});
  // Stops listening wherever Serve has not been called since the last call of this.
  void DropOthers();

 private:
  struct Route {
    std::unique_ptr<net::Listener> listener;
    Balancer balancer;
    bool wanted = true;
  };

  void AcceptAll(const std::shared_ptr<Route>& route);
  void Forward(Route& route, net::Socket& client);

  const std::function<net::SocketSource(const Backend&)> sockets_;
  const std::shared_ptr<net::SocketGroup> connections_ = std::make_shared<net::SocketGroup>();
  std::map<Frontend, std::shared_ptr<Route>> routes_;
  size_t open_ = 0;
  TaskGroup fibers_;
};

}  // namespace skiff::containers
