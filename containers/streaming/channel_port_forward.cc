#include "containers/streaming/channel_port_forward.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "net/http/websocket.h"
#include "net/socket_group.h"

namespace skiff::containers {
namespace {

Result<std::vector<uint16_t>> PortsToForward(const net::Fields& query) {
  constexpr size_t kMaxPorts = 128;  // A channel's number is one byte.
  std::vector<uint16_t> ports;
  for (const auto& [name, value] : query) {
    if (name != "ports") continue;
    for (const std::string_view text : Split(value, ',')) {
      if (ports.emplace_back(ParseInteger<uint16_t>(text).value_or(0)) == 0)
        return Fail(Reason::kBadRequest, "ports: {:?} is not a port", text);
    }
  }
  if (!ports.empty() && ports.size() <= kMaxPorts) return ports;
  return Fail(Reason::kBadRequest, "the query parameter ports must name from 1 to {} ports", kMaxPorts);
}

class ChannelForwarder {
 public:
  ChannelForwarder(const net::SocketSource& sockets, net::Stream& client)
      : dial_{sockets, std::make_shared<net::SocketGroup>()}, client_(client) {}

  void Run(const std::vector<uint16_t>& ports) {
    // The first message on each channel is its port, low byte first.
    for (size_t channel = 0; channel < 2 * ports.size(); ++channel) {
      const uint16_t port = ports[channel / 2];
      Send(channel, std::string{static_cast<char>(port & 0xff), static_cast<char>(port >> 8)});
    }
    open_ = ports.size();
    for (const uint16_t port : ports) Connect(port);
    while (const std::optional<std::string> message = client_.Receive().value_or(std::nullopt)) Deliver(*message);
    dial_.group->Shutdown();
    client_.Shutdown();
    pumps_.Join();
  }

 private:
  void Connect(uint16_t port) {
    const size_t channel = 2 * connections_.size();
    auto connected = net::ConnectTcp("127.0.0.1", port, After(std::chrono::seconds(10)), dial_);
    net::Stream* pod = connections_.emplace_back(connected.ok() ? std::move(*connected) : nullptr).get();
    if (pod == nullptr) {
      Send(channel + 1, fmt::format("error forwarding port {} to pod: {}", port, connected.error().message));
      return Finish();
    }
    pumps_.Spawn(*Loop::Current(), [this, pod, channel] {
      std::string buffer(32 << 10, '\0');
      while (const size_t count = pod->Read(buffer).value_or(0)) {
        if (!Send(channel, {buffer.data(), count})) break;
        Yield();
      }
      Finish();
    });
  }

  void Deliver(std::string_view message) {
    if (message.size() < 2) return;
    const size_t channel = static_cast<unsigned char>(message.front());
    if (channel % 2 != 0 || channel / 2 >= connections_.size()) return;
    net::Stream* pod = connections_[channel / 2].get();
    if (pod != nullptr && !pod->Write(message.substr(1), After(std::chrono::minutes(1))).ok()) pod->Shutdown();
  }

  bool Send(size_t channel, std::string_view data) {
    return client_.Write(std::string(1, static_cast<char>(channel)).append(data), kNever).ok();
  }

  // The protocol cannot end one connection, so the client learns when the last has ended.
  void Finish() {
    if (--open_ == 0) client_.CloseWrite();
  }

  const net::DialOptions dial_;
  net::WebSocket client_;
  std::vector<std::unique_ptr<net::Stream>> connections_;  // Null for a port that could not be reached.
  size_t open_ = 0;
  TaskGroup pumps_;
};

}  // namespace

Result<> ServeChannelPortForward(const net::SocketSource& sockets, net::Exchange& exchange) {
  const std::vector<uint16_t> ports = SKIFF_TRY(PortsToForward(exchange.request().query));
  ChannelForwarder(sockets, net::UpgradeToWebSocket(exchange, std::string(kChannelProtocol))).Run(ports);
  return {};
}

}  // namespace skiff::containers
