#include "containers/dns/forwarder.h"

#include "containers/dns/resolv_conf.h"
#include "net/udp_socket.h"

namespace skiff::containers {

Result<std::string> DnsForwarder::Forward(std::string_view query, DnsTransport transport) {
  constexpr size_t kMaxInFlight = 1000;
  if (in_flight_ >= kMaxInFlight) return Fail(Reason::kTooManyRequests, "{} queries are waiting", kMaxInFlight);
  // Read each time, since a laptop's resolvers change with its network.
  const ResolvConf host = SKIFF_TRY(ReadResolvConf(resolv_conf_));
  Result<std::string> reply = Fail(Reason::kNotFound, "{} names no server", resolv_conf_);
  ++in_flight_;
  for (const std::string& server : host.nameservers) {
    reply = Ask(server, query, transport);
    const std::optional<DnsMessage> parsed = ParseDnsMessage(reply.value_or(""));
    if (parsed && parsed->code != DnsCode::kServerFailure && parsed->code != DnsCode::kRefused) break;
  }
  --in_flight_;
  return reply;
}

Result<std::string> DnsForwarder::Ask(const std::string& server, std::string_view query, DnsTransport transport) const {
  // Short enough for a second server to answer within the five seconds that a pod's resolver waits.
  const Deadline deadline = After(std::chrono::seconds(2));
  if (transport == DnsTransport::kTcp) {
    const std::unique_ptr<net::Stream> stream =
        SKIFF_TRY(net::ConnectTcp(server, port_, deadline, {.group = sockets_}));
    SKIFF_TRY(WriteDnsFrame(*stream, query, deadline));
    return ReadDnsFrame(*stream, deadline);
  }
  const std::shared_ptr<net::UdpSocket> socket = SKIFF_TRY(net::UdpSocket::Connect(server, port_, {.group = sockets_}));
  socket->Send(query);
  const std::string_view id = query.substr(0, 2);
  while (true) {
    std::string reply = SKIFF_TRY(socket->Receive(deadline)).bytes;
    if (reply.starts_with(id)) return reply;
  }
}

}  // namespace skiff::containers
