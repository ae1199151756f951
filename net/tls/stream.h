#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "net/socket.h"
#include "net/tls/context.h"
#include "net/tls/openssl.h"
#include "net/tls/peer_identity.h"

namespace skiff::net {

// TLS over a socket. Accept or Connect must succeed before it is used as a stream.
class TlsStream final : public Stream {
 public:
  TlsStream(const TlsContext& context, std::unique_ptr<Socket> socket);

  // The protocols to agree on by ALPN, best first and each after a byte with its length. The text must outlive this.
  void OfferProtocols(const char* protocols);
  // Empty if the handshake agreed on none.
  std::string_view protocol() const;

  // kBadRequest if the client speaks plain HTTP.
  Result<> Accept(Deadline deadline);
  // `server_name` is a host name or an IP address.
  Result<> Connect(const std::string& server_name, Deadline deadline);

  std::optional<PeerIdentity> VerifiedPeer() const;

  Result<size_t> Read(std::span<char> into, Deadline deadline) override;
  Result<> Write(std::string_view bytes, Deadline deadline) override;
  void CloseWrite() override;
  void Shutdown() override { socket_->Shutdown(); }

  // For a caller that does the waiting itself, and writes many records to the socket at once.
  struct Arrived {
    size_t count = 0;
    bool ended = false;  // Or failed.
  };
  // Never waits. Unless it fills the span, there is no more for now.
  Arrived ReadArrived(std::span<char> into);
  // Appends the records that hold the bytes, which must reach the socket before any others.
  Result<> Encrypt(std::string_view bytes, std::string& records);

  // What OpenSSL reads from and writes to.
  struct Transport {
    Socket* socket = nullptr;
    std::string* records = nullptr;  // If set, it takes what is written.
    size_t records_to_follow = 0;    // At least so many, in this write.
  };

 private:
  // Repeats an OpenSSL call, waiting for the socket in between, until it succeeds. False at the end of the input.
  template <typename Call>
  Result<bool> Drive(Deadline deadline, Call call);
  Result<> ShakeHands(int (*role)(SSL*), Deadline deadline);

  const std::unique_ptr<Socket> socket_;
  Transport transport_{socket_.get()};
  std::mutex mutex_;  // Held for each call on the session, never for a wait.
  const Owned<SSL> session_;
};

}  // namespace skiff::net
