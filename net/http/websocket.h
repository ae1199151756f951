#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fiber.h"
#include "net/http/server.h"
#include "net/stream.h"

namespace skiff::net {

// The first of `served` that the client lists in this header.
Result<std::string> ChooseProtocol(const HttpRequest& request, std::string_view header,
                                   const std::vector<std::string_view>& served);

bool AsksForWebSocket(const HttpRequest& request);
// Answers the handshake.
Stream& UpgradeToWebSocket(Exchange& exchange, const std::string& protocol);

// The server's side of a WebSocket (RFC 6455). As a stream, it is the bytes of its messages. There may be one
// reader and many writers.
class WebSocket final : public Stream {
 public:
  explicit WebSocket(Stream& stream);
  ~WebSocket() override;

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
  class Framer;

  // Sends the frames that the reader has made in reply: pongs, and the last frame.
  Result<> SendReplies(bool last);

  Stream& stream_;
  // Beast's blocking calls take one caller at a time, so each direction has its own.
  const std::unique_ptr<Framer> reader_;
  const std::unique_ptr<Framer> writer_;  // Guarded by writing_.
  std::string message_;
  std::string_view unread_;  // Of message_.
  FiberMutex writing_;
  bool closed_ = false;  // Guarded by writing_.
};

}  // namespace skiff::net
