#pragma once

#include <memory>
#include <string>
#include <utility>

#include "containers/dns/forwarder.h"
#include "containers/dns/resolver.h"
#include "net/udp_socket.h"

namespace skiff::containers {

// The cluster's DNS server, over UDP and TCP. All calls are made on one loop.
class DnsServer {
 public:
  DnsServer(ClusterZone zone, DnsForwarder forwarder);
  ~DnsServer();

  void SetZone(ClusterZone zone) { resolver_.SetZone(std::move(zone)); }

  // Listens there, and no longer where it did. Returns the port.
  Result<int> Listen(const std::string& address, int port, const net::SocketSource& tcp, const net::SocketSource& udp);

 private:
  void StopListening();
  void ServeDatagrams(const std::shared_ptr<net::UdpSocket>& socket);
  void ServeConnections(net::Listener& listener);
  Result<> ServeConnection(net::Stream& client);

  DnsForwarder forwarder_;
  DnsResolver resolver_;
  std::shared_ptr<net::Listener> listener_;
  std::shared_ptr<net::UdpSocket> socket_;
  const std::shared_ptr<net::SocketGroup> connections_ = std::make_shared<net::SocketGroup>();
  size_t open_ = 0;
  TaskGroup fibers_;
};

}  // namespace skiff::containers
