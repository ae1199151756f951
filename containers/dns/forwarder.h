#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "containers/dns/message.h"
#include "containers/dns/transport.h"
#include "net/socket_group.h"

namespace skiff::containers {

// Passes queries to the host's resolvers. It asks from the host's own network, so one on loopback serves too.
// All calls are made on one loop.
class DnsForwarder {
 public:
  explicit DnsForwarder(std::string resolv_conf, int port = kDnsPort)
      : resolv_conf_(std::move(resolv_conf)), port_(port) {}

  // The reply of the first server that can tell, as it came.
  Result<std::string> Forward(std::string_view query, DnsTransport transport);
  // Makes those calls fail, now and later.
  void Shutdown() { sockets_->Shutdown(); }

 private:
  Result<std::string> Ask(const std::string& server, std::string_view query, DnsTransport transport) const;

  const std::string resolv_conf_;
  const int port_;
  const std::shared_ptr<net::SocketGroup> sockets_ = std::make_shared<net::SocketGroup>();
  size_t in_flight_ = 0;
};

}  // namespace skiff::containers
