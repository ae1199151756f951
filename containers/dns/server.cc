#include "containers/dns/server.h"

#include <functional>

#include "base/log.h"

namespace skiff::containers {

DnsServer::DnsServer(ClusterZone zone, DnsForwarder forwarder)
    : forwarder_(std::move(forwarder)),
      resolver_(std::move(zone), std::bind_front(&DnsForwarder::Forward, &forwarder_)) {}

DnsServer::~DnsServer() {
  StopListening();
  connections_->Shutdown();
  forwarder_.Shutdown();
  fibers_.Join();
}

Result<int> DnsServer::Listen(const std::string& address, int port, const net::SocketSource& tcp,
                              const net::SocketSource& udp) {
  StopListening();
  const std::shared_ptr<net::Listener> listener = SKIFF_TRY(net::Listener::OnTcp(address, port, tcp));
  socket_ = SKIFF_TRY(net::UdpSocket::Bind(address, listener->port(), {udp}));
  listener_ = listener;
  fibers_.Spawn(*Loop::Current(), [this, socket = socket_] { ServeDatagrams(socket); });
  fibers_.Spawn(*Loop::Current(), [this, listener] { ServeConnections(*listener); });
  return listener->port();
}

void DnsServer::StopListening() {
  if (listener_) std::exchange(listener_, nullptr)->Shutdown();
  if (socket_) std::exchange(socket_, nullptr)->Shutdown();
}

// Each query has a fiber, so that the cluster's names never wait for the host's resolver.
void DnsServer::ServeDatagrams(const std::shared_ptr<net::UdpSocket>& socket) {
  for (; !socket->shut_down(); Yield()) {
    Result<net::UdpSocket::Datagram> query = socket->Receive();
    if (!query.ok()) continue;
    fibers_.Spawn(*Loop::Current(), [this, socket, query = *std::move(query)] {
      const std::string reply = resolver_.Answer(query.bytes, DnsTransport::kUdp);
      if (!reply.empty()) socket->SendTo(query.sender, reply);
    });
  }
}

void DnsServer::ServeConnections(net::Listener& listener) {
  constexpr size_t kMaxConnections = 500;
  for (; const std::shared_ptr<net::Socket> client = listener.AcceptSocket(); Yield()) {
    if (open_ >= kMaxConnections) continue;
    ++open_;
    client->Join(connections_);
    fibers_.Spawn(*Loop::Current(), [this, client] {
      if (ServeConnection(*client).Is(Reason::kTimeout)) log::Debug("closed an idle connection to the DNS server");
      --open_;
    });
  }
}

Result<> DnsServer::ServeConnection(net::Stream& client) {
  constexpr auto kIdleLimit = std::chrono::seconds(10);
  for (;; Yield()) {
    const std::string reply = resolver_.Answer(SKIFF_TRY(ReadDnsFrame(client, After(kIdleLimit))), DnsTransport::kTcp);
    if (reply.empty()) return {};
    SKIFF_TRY(WriteDnsFrame(client, reply, After(kIdleLimit)));
  }
}

}  // namespace skiff::containers
