#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fiber.h"
#include "net/http/server.h"
#include "net/stream.h"

namespace skiff::containers {

// The first of `served` that the client lists in this header.
Result<std::string> ChooseProtocol(const net::HttpRequest& request, std::string_view header,
                                   const std::vector<std::string_view>& served);

bool AsksForWebSocket(const net::HttpRequest& request);
// Answers the handshake.
net::Stream& UpgradeToWebSocket(net::Exchange& exchange, const std::string& protocol);

// The server's side of a WebSocket (RFC 6455). As a stream, it is the bytes of its messages. There may be one
// reader and many writers.
class WebSocket final : public net::Stream {
 public:
  explicit WebSocket(net::Stream& stream) : stream_(stream) {}

  // Nothing once the client has closed.
  Result<std::optional<std::string>> Receive();

  // Reads keep no deadline.
  Result<size_t> Read(std::span<char> into, Deadline deadline) override;
  // Sends one binary message.
  Result<> Write(std::string_view bytes, Deadline deadline) override;
  // Sends the closing frame.
  void CloseWrite() override;
  void Shutdown() override { stream_.Shutdown(); }

 private:
  Result<> SendFrame(int opcode, std::string_view payload, Deadline deadline);

  net::Stream& stream_;
  std::string message_;
  std::string_view unread_;  // Of message_.
  FiberMutex writing_;
  bool closed_ = false;  // Guarded by writing_.
};

}  // namespace skiff::containers
