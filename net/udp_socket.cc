#include "net/udp_socket.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/platform.h"
#include "base/text.h"

namespace skiff::net {

Result<std::shared_ptr<UdpSocket>> UdpSocket::Open(Attach attach, std::string_view verb, const std::string& address,
                                                   int port, const DialOptions& options) {
  const Deadline deadline = After(std::chrono::seconds(10));
  const std::string context = fmt::format("cannot {} {}/UDP", verb, Printable(HostAndPort(address, port)));
  const Address place = SKIFF_TRY(Resolve(address, port, deadline)).front();
  const int descriptor = options.source ? SKIFF_TRY(options.source(deadline))
                                        : platform::OpenNonblockingSocket(place.family(), SOCK_DGRAM);
  if (descriptor < 0) return ConnectionError(context);
  auto opened = std::make_shared<UdpSocket>(descriptor);
  if (attach(descriptor, place.native(), place.size) != 0) return ConnectionError(context);
  opened->socket_.Join(options.group);
  return opened;
}

Result<std::shared_ptr<UdpSocket>> UdpSocket::Bind(const std::string& address, int port, const DialOptions& options) {
  return Open(::bind, "listen on", address, port, options);
}

Result<std::shared_ptr<UdpSocket>> UdpSocket::Connect(const std::string& address, int port,
                                                      const DialOptions& options) {
  return Open(::connect, "connect to", address, port, options);
}

int UdpSocket::port() const {
  sockaddr_in6 bound{};  // The port is at the same place in both families.
  socklen_t size = sizeof bound;
  getsockname(socket_.descriptor(), reinterpret_cast<sockaddr*>(&bound), &size);
  return ntohs(bound.sin6_port);
}

Result<UdpSocket::Datagram> UdpSocket::Receive(Deadline deadline) {
  while (!socket_.shut_down()) {
    // Asking for the size first spares each idle socket a buffer of 64 KiB.
    if (const ssize_t size = recv(socket_.descriptor(), nullptr, 0, MSG_PEEK | MSG_TRUNC); size >= 0) {
      Datagram datagram{std::string(size, '\0'), {.size = sizeof(sockaddr_storage)}};
      auto* sender = reinterpret_cast<sockaddr*>(&datagram.sender.storage);
      if (recvfrom(socket_.descriptor(), datagram.bytes.data(), size, 0, sender, &datagram.sender.size) == size)
        return datagram;
    }
    if (errno != EAGAIN) return ConnectionError("receive");
    SKIFF_TRY(socket_.Wait(Socket::Direction::kRead, deadline));
  }
  return Fail(Reason::kServiceUnavailable, "the socket was shut down");
}

void UdpSocket::Send(std::string_view bytes) const { socket_.TryWrite(bytes); }

void UdpSocket::SendTo(const Address& receiver, std::string_view bytes) const {
  sendto(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL, receiver.native(), receiver.size);
}

}  // namespace skiff::net
