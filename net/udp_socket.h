#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/address.h"
#include "net/socket.h"

namespace skiff::net {

// A non-blocking UDP socket, which waits as a Socket does. A SocketSource for it must give UDP sockets.
class UdpSocket {
 public:
  struct Datagram {
    std::string bytes;
    Address sender;
  };

  // Port 0 picks a free one. The error names a port that is in use.
  static Result<std::shared_ptr<UdpSocket>> Bind(const std::string& address, int port, const DialOptions& options = {});
  // One that talks to this peer alone.
  static Result<std::shared_ptr<UdpSocket>> Connect(const std::string& address, int port,
                                                    const DialOptions& options = {});
  // Takes over the descriptor.
  explicit UdpSocket(int descriptor) : socket_(descriptor) {}

  int port() const;

  // kServiceUnavailable once it has been shut down, or if its peer has refused a datagram. One caller at a time.
  Result<Datagram> Receive(Deadline deadline = kNever);
  // These never wait: what the system has no room for is lost, as it might be further on.
  void Send(std::string_view bytes) const;
  void SendTo(const Address& receiver, std::string_view bytes) const;

  // Thread-safe.
  void Shutdown() { socket_.Shutdown(); }
  bool shut_down() const { return socket_.shut_down(); }

 private:
  using Attach = int (*)(int, const sockaddr*, socklen_t);
  static Result<std::shared_ptr<UdpSocket>> Open(Attach attach, std::string_view verb, const std::string& address,
                                                 int port, const DialOptions& options);

  Socket socket_;
};

}  // namespace skiff::net
