#include "containers/streaming/channels.h"

#include <map>
#include <optional>
#include <utility>

#include "containers/streaming/spdy.h"
#include "net/http/websocket.h"

namespace skiff::containers {
namespace {

// Each message starts with its channel's number.
class WebSocketChannels final : public Channels {
 public:
  explicit WebSocketChannels(net::Stream& stream) : socket_(stream) {}

  Result<Input> Receive() override {
    constexpr char kCloseChannel = '\xff';
    while (const std::optional<std::string> message = SKIFF_TRY(socket_.Receive())) {
      if (message->size() < 2) continue;
      if (message->front() == kCloseChannel) return Input{static_cast<Channel>((*message)[1]), "", true};
      return Input{static_cast<Channel>(message->front()), message->substr(1)};
    }
    return Fail(Reason::kServiceUnavailable, "the client has closed the connection");
  }

  Result<> Send(Channel channel, std::string_view data) override {
    return socket_.Write(std::string(1, static_cast<char>(channel)).append(data), kNever);
  }
  void Close() override { socket_.CloseWrite(); }
  void Shutdown() override { socket_.Shutdown(); }

 private:
  net::WebSocket socket_;
};

// Each channel is a stream, which the client opens.
class SpdyChannels final : public Channels {
 public:
  explicit SpdyChannels(net::Stream& stream) : stream_(stream), session_(stream) {}

  Result<> AwaitStreams(size_t count) {
    static const std::map<std::string_view, Channel> kTypes = {{"stdin", Channel::kStdin},
                                                               {"stdout", Channel::kStdout},
                                                               {"stderr", Channel::kStderr},
                                                               {"error", Channel::kStatus},
                                                               {"resize", Channel::kResize}};
    const Deadline deadline = After(std::chrono::seconds(30));
    while (streams_.size() < count) {
      const SpdySession::Event event = SKIFF_TRY(session_.Next(deadline));
      const auto type = kTypes.find(net::Header(event.headers, "streamType"));
      if (type != kTypes.end()) streams_[type->second] = event.stream;
    }
    return {};
  }

  Result<Input> Receive() override {
    while (true) {
      SpdySession::Event event = SKIFF_TRY(session_.Next());
      for (const auto& [channel, stream] : streams_) {
        if (stream == event.stream) return Input{channel, std::move(event.data), event.last};
      }
    }
  }

  Result<> Send(Channel channel, std::string_view data) override {
    const auto found = streams_.find(channel);
    return found == streams_.end() ? Result<>() : session_.Send(found->second, data);
  }

  void Close() override {
    for (const auto& [channel, stream] : streams_) {
      if (!session_.Send(stream, "", /*last=*/true).ok()) return;
    }
  }

  void Shutdown() override { stream_.Shutdown(); }

 private:
  net::Stream& stream_;
  SpdySession session_;
  std::map<Channel, uint32_t> streams_;
};

}  // namespace

Result<std::string> Channels::Negotiate(const net::HttpRequest& request) {
  if (net::AsksForWebSocket(request)) {
    return net::ChooseProtocol(request, "Sec-WebSocket-Protocol", {"v5.channel.k8s.io", "v4.channel.k8s.io"});
  }
  if (AsksForSpdy(request)) return net::ChooseProtocol(request, "X-Stream-Protocol-Version", {"v4.channel.k8s.io"});
  return Fail(Reason::kBadRequest, "Upgrade request required");
}

Result<std::unique_ptr<Channels>> Channels::Accept(net::Exchange& exchange, const std::string& protocol,
                                                   const std::set<Channel>& wanted) {
  if (net::AsksForWebSocket(exchange.request())) {
    auto channels = std::make_unique<WebSocketChannels>(net::UpgradeToWebSocket(exchange, protocol));
    // An empty message tells the client that the command is under way.
    SKIFF_TRY(channels->Send(*wanted.lower_bound(Channel::kStdout), ""));
    return channels;
  }
  auto channels = std::make_unique<SpdyChannels>(UpgradeToSpdy(exchange, protocol));
  SKIFF_TRY(channels->AwaitStreams(wanted.size()));
  return channels;
}

}  // namespace skiff::containers
