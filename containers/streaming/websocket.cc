#include "containers/streaming/websocket.h"

#include <mutex>
#include <utility>

#include "base/text.h"
#include "containers/streaming/big_endian.h"
#include "net/tls/crypto.h"

namespace skiff::containers {
namespace {

enum WebSocketOpcode { kOpcodeBinary = 2, kOpcodeClose = 8, kOpcodePing = 9, kOpcodePong = 10 };

constexpr size_t kMaxWebSocketMessageBytes = 16 << 20;
constexpr auto kControlFramePatience = std::chrono::seconds(30);

}  // namespace

Result<std::string> ChooseProtocol(const net::HttpRequest& request, std::string_view header,
                                   const std::vector<std::string_view>& served) {
  for (const std::string_view protocol : served) {
    if (net::HeaderHasToken(request.headers, header, protocol)) return std::string(protocol);
  }
  return Fail(Reason::kBadRequest, "{} must offer one of: {}", header, fmt::join(served, ", "));
}

bool AsksForWebSocket(const net::HttpRequest& request) {
  return net::HeaderHasToken(request.headers, "Upgrade", "websocket") &&
         !net::Header(request.headers, "Sec-WebSocket-Key").empty();
}

net::Stream& UpgradeToWebSocket(net::Exchange& exchange, const std::string& protocol) {
  const std::string key(net::Header(exchange.request().headers, "Sec-WebSocket-Key"));
  const std::string accept = EncodeBase64(net::Sha1(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"));
  return exchange.Upgrade(
      {{"Upgrade", "websocket"}, {"Sec-WebSocket-Accept", accept}, {"Sec-WebSocket-Protocol", protocol}});
}

Result<std::optional<std::string>> WebSocket::Receive() {
  std::string message;
  while (true) {
    const std::string head = SKIFF_TRY(net::ReadExactly(stream_, 2));
    const bool last = (head[0] & 0x80) != 0;
    const int opcode = head[0] & 0x0f;
    uint64_t size = head[1] & 0x7f;
    if (size >= 126) size = FromBigEndian(SKIFF_TRY(net::ReadExactly(stream_, size == 126 ? 2 : 8)));
    if ((head[1] & 0x80) == 0) return Fail(Reason::kBadRequest, "a client's WebSocket frame must be masked");
    if (size > kMaxWebSocketMessageBytes - message.size()) {
      return Fail(Reason::kRequestEntityTooLarge, "a WebSocket message exceeds {} bytes", kMaxWebSocketMessageBytes);
    }
    const std::string mask = SKIFF_TRY(net::ReadExactly(stream_, 4));
    std::string payload = SKIFF_TRY(net::ReadExactly(stream_, size));
    for (size_t i = 0; i < payload.size(); ++i) payload[i] ^= mask[i % 4];

    if (opcode == kOpcodeClose) return std::nullopt;
    if (opcode == kOpcodePing) SKIFF_TRY(SendFrame(kOpcodePong, payload, kNever));
    if (opcode > kOpcodeClose) continue;
    message += payload;
    if (last) return message;
  }
}

Result<size_t> WebSocket::Read(std::span<char> into, Deadline /*deadline*/) {
  while (unread_.empty()) {
    std::optional<std::string> next = SKIFF_TRY(Receive());
    if (!next) return size_t{0};
    unread_ = message_ = std::move(*next);
  }
  const size_t count = unread_.copy(into.data(), into.size());
  unread_.remove_prefix(count);
  return count;
}

Result<> WebSocket::Write(std::string_view bytes, Deadline deadline) {
  return SendFrame(kOpcodeBinary, bytes, deadline);
}

void WebSocket::CloseWrite() {
  constexpr int kNormalClosure = 1000;
  if (!SendFrame(kOpcodeClose, BigEndian(kNormalClosure, 2), After(kControlFramePatience)).ok()) Shutdown();
}

Result<> WebSocket::SendFrame(int opcode, std::string_view payload, Deadline deadline) {
  const size_t size = payload.size();
  std::string frame = BigEndian(0x80 | opcode, 1);
  frame += size < 126 ? BigEndian(size, 1) : size <= 0xffff ? "\x7e" + BigEndian(size, 2) : "\x7f" + BigEndian(size, 8);
  frame += payload;
  const std::lock_guard lock(writing_);
  if (closed_) return {};
  closed_ = opcode == kOpcodeClose;
  return stream_.Write(frame, deadline);
}

}  // namespace skiff::containers
