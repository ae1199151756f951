#include "containers/streaming/port_forward.h"

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/text.h"
#include "containers/streaming/channel_port_forward.h"
#include "containers/streaming/spdy.h"
#include "net/http/websocket.h"
#include "net/socket_group.h"

namespace skiff::containers {
namespace {

// For each connection the client opens two streams with one request ID: first one for errors, then one for data.
class PortForwarder {
 public:
  PortForwarder(const net::SocketSource& sockets, net::Stream& client)
      : dial_{sockets, std::make_shared<net::SocketGroup>()}, client_(client), session_(client) {}

  void Run() {
    constexpr size_t kMaxStreams = 2000;
    while (error_streams_.size() + connections_.size() < kMaxStreams) {
      const Result<SpdySession::Event> event = session_.Next();
      if (!event.ok()) break;
      if (event->kind == SpdySession::Event::Kind::kOpened) {
        Open(*event);
      } else {
        Deliver(*event);
      }
    }
    dial_.group->Shutdown();
    client_.Shutdown();
    pumps_.Join();
  }

 private:
  void Open(const SpdySession::Event& event) {
    const std::string request(net::Header(event.headers, "requestID"));
    if (net::Header(event.headers, "streamType") == "error") {
      error_streams_[request] = event.stream;
      return;
    }
    const auto entry = error_streams_.extract(request);
    const uint32_t errors = entry.empty() ? 0 : entry.mapped();
    const int port = ParseInteger<uint16_t>(net::Header(event.headers, "port")).value_or(0);
    auto connected = net::ConnectTcp("127.0.0.1", port, After(std::chrono::seconds(10)), dial_);
    if (!connected.ok()) {
      return Finish(event.stream, errors,
                    fmt::format("error forwarding port {} to pod: {}", port, connected.error().message));
    }
    const std::shared_ptr<net::Stream> pod = connections_[event.stream] = std::move(*connected);
    pumps_.Spawn(*Loop::Current(), [this, pod, data = event.stream, errors] {
      Pump(*pod, data);
      connections_.erase(data);
      Finish(data, errors, "");
    });
  }

  void Deliver(const SpdySession::Event& event) {
    const auto found = connections_.find(event.stream);
    if (found == connections_.end()) return;
    const std::shared_ptr<net::Stream> pod = found->second;
    // With no flow control, a pod that does not read holds up the session's other connections.
    const bool written = pod->Write(event.data, After(std::chrono::minutes(1))).ok();
    if (!written || event.kind == SpdySession::Event::Kind::kReset) return pod->Shutdown();
    if (event.last) pod->CloseWrite();
  }

  void Pump(net::Stream& pod, uint32_t stream) {
    std::string buffer(32 << 10, '\0');
    while (const size_t count = pod.Read(buffer).value_or(0)) {
      if (!session_.Send(stream, {buffer.data(), count}).ok()) return;
      Yield();
    }
  }

  void Finish(uint32_t data, uint32_t errors, std::string_view message) {
    const bool sent = (errors == 0 || session_.Send(errors, message, /*last=*/true).ok()) &&
                      session_.Send(data, "", /*last=*/true).ok();
    if (!sent) client_.Shutdown();
  }

  const net::DialOptions dial_;
  net::Stream& client_;
  SpdySession session_;
  std::map<std::string, uint32_t> error_streams_;                 // By request ID, until the data stream comes.
  std::map<uint32_t, std::shared_ptr<net::Stream>> connections_;  // By data stream.
  TaskGroup pumps_;
};

}  // namespace

Result<> ServePortForward(const net::SocketSource& sockets, net::Exchange& exchange) {
  const net::HttpRequest& request = exchange.request();
  if (net::AsksForWebSocket(request)) {
    const std::string protocol = SKIFF_TRY(
        net::ChooseProtocol(request, "Sec-WebSocket-Protocol", {"SPDY/3.1+portforward.k8s.io", kChannelProtocol}));
    if (protocol == kChannelProtocol) return ServeChannelPortForward(sockets, exchange);
    net::WebSocket tunnel(net::UpgradeToWebSocket(exchange, protocol));
    PortForwarder(sockets, tunnel).Run();
    return {};
  }
  if (!AsksForSpdy(request)) return Fail(Reason::kBadRequest, "Upgrade request required");
  const std::string protocol =
      SKIFF_TRY(net::ChooseProtocol(request, "X-Stream-Protocol-Version", {"portforward.k8s.io"}));
  PortForwarder(sockets, UpgradeToSpdy(exchange, protocol)).Run();
  return {};
}

}  // namespace skiff::containers
