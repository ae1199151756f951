#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "containers/services/balancer.h"
#include "containers/services/proxy.h"
#include "net/udp_socket.h"

namespace skiff::containers {

// What Proxy is for TCP. The datagrams from one port of a client are a flow, which keeps its backend until it falls
// idle, or the backend refuses or is withdrawn. All calls are made on one loop.
class UdpProxy {
 public:
  // Gives the UDP sockets with which to reach a backend.
  explicit UdpProxy(std::function<net::SocketSource(const Backend&)> sockets) : sockets_(std::move(sockets)) {}
  ~UdpProxy();

  // Listens there, unless it already does, and returns the port.
  Result<int> Serve(const Proxy::Frontend& frontend, const net::SocketSource& source, std::vector<Backend> backends,
                    std::chrono::seconds affinity = {});
  // Stops listening wherever Serve has not been called since the last call of this.
  void DropOthers();

 private:
  struct Flow {
    net::Address client;
    Backend backend;
    std::shared_ptr<net::UdpSocket> socket;
    Deadline used;
  };

  struct Route {
    void Close();

    std::shared_ptr<net::UdpSocket> socket;
    Balancer balancer;
    std::map<std::string, std::shared_ptr<Flow>> flows;  // By the bytes of the client's address.
    bool wanted = true;
  };

  void RelayRequests(const std::shared_ptr<Route>& route);
  Result<std::shared_ptr<Flow>> FlowOf(const std::shared_ptr<Route>& route, const net::Address& client);
  static void RelayReplies(const Route& route, Flow& flow);

  const std::function<net::SocketSource(const Backend&)> sockets_;
  std::map<Proxy::Frontend, std::shared_ptr<Route>> routes_;
  TaskGroup fibers_;
};

}  // namespace skiff::containers
