#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "net/socket.h"
#include "net/tls/context.h"
#include "net/tls/openssl.h"
#include "net/tls/peer_identity.h"

namespace skiff::net {

// TLS over a socket. Accept or Connect must succeed before it is used as a stream.
class TlsStream final : public Stream {
 public:
  TlsStream(const TlsContext& context, std::unique_ptr<Socket> socket);

  // kBadRequest if the client speaks plain HTTP.
  Result<> Accept(Deadline deadline);
  // `server_name` is a host name or an IP address.
  Result<> Connect(const std::string& server_name, Deadline deadline);

  std::optional<PeerIdentity> VerifiedPeer() const;

  Result<size_t> Read(std::span<char> into, Deadline deadline) override;
  Result<> Write(std::string_view bytes, Deadline deadline) override;
  void CloseWrite() override;
  void Shutdown() override { socket_->Shutdown(); }

 private:
  // Repeats an OpenSSL call, waiting for the socket in between, until it succeeds. False at the end of the input.
  template <typename Call>
  Result<bool> Drive(Deadline deadline, Call call);
  Result<> ShakeHands(int (*role)(SSL*), Deadline deadline);

  const std::unique_ptr<Socket> socket_;
  std::mutex mutex_;  // Held for each call on the session, never for a wait.
  const Owned<SSL> session_;
};

}  // namespace skiff::net
