#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <string>

#include "base/random.h"
#include "containers/streaming/big_endian.h"
#include "containers/streaming/port_forward.h"
#include "containers/streaming/spdy.h"
#include "containers/testing/mock_engine.h"
#include "containers/testing/objects.h"

namespace skiff::containers {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

// Its exec copies input to output, writes "done" as an error and exits with 3.
void ServeEchoingEngine(net::Exchange& exchange) {
  const std::string& path = exchange.request().path;
  if (!path.ends_with("/start")) {
    const std::string_view cluster = path.find("foreign") == std::string::npos ? "mine" : "theirs";
    return exchange.Respond({.body = fmt::format(R"({{"Id": "id", "ExitCode": 3, "State": {{"Running": true}},
        "Config": {{"Labels": {{"skiff.cluster": "{}", "skiff.owner": "uid"}}}}}})",
                                                 cluster)});
  }
  net::Stream& stream = exchange.Upgrade({{"Upgrade", "tcp"}});
  const std::string input = net::ReadToEnd(stream);
  stream.Write(OutputFrame(1, input) + OutputFrame(2, "done")).value();
}

// The client's side of SPDY, as far as the tests need it.
class SpdyTestClient {
 public:
  explicit SpdyTestClient(net::Stream& stream) : stream_(stream) {}

  void Open(uint32_t id, const net::Fields& headers) {
    const std::string payload = BigEndian(id, 4) + std::string(6, '\0') + codec_.Compress(headers);
    stream_.Write("\x80\x03\x00\x01"s + BigEndian(payload.size(), 4) + payload).value();
  }

  void SendLast(uint32_t id, const std::string& data) {
    stream_.Write(BigEndian(id, 4) + "\x01" + BigEndian(data.size(), 3) + data).value();
  }

  // The data of each stream, once this many have ended.
  std::map<uint32_t, std::string> Collect(int streams) {
    std::map<uint32_t, std::string> data;
    for (SpdySession session(stream_); streams > 0;) {
      const SpdySession::Event event = session.Next(net::Eventually()).value();
      data[event.stream] += event.data;
      if (event.last) --streams;
    }
    return data;
  }

 private:
  net::Stream& stream_;
  SpdyHeaderCodec codec_;
};

class RemoteCommands : public ::testing::Test {
 protected:
  std::unique_ptr<net::HttpReply> Ask(std::string target, net::Fields headers) const {
    return front_.Client()
        .Open({.target = std::move(target), .headers = std::move(headers)}, net::Eventually())
        .value();
  }

  const MockEngine engine_{ServeEchoingEngine};
  const std::unique_ptr<Node> node_ = Node::Create(engine_.options()).value();
  const core::v1::Pod pod_ = FromYaml<core::v1::Pod>(R"(
metadata: {name: pod, uid: uid}
spec: {containers: [{name: app}, {name: forged}]}
status: {containerStatuses: [{name: app, containerID: "docker://id"}, {name: forged, containerID: "docker://foreign"}]}
)");
  const net::Served front_{{.handle = [this](net::Exchange& exchange) {
    const Result<> served = node_->Connect(pod_, "exec", exchange);
    if (!served.ok()) exchange.Respond({.status = served.error().HttpStatus(), .body = served.error().message});
  }}};

  const std::string exec_ = "/?container=app&command=cat&stdin=true&stdout=true&stderr=true";
  const net::Fields spdy_ = {{"Upgrade", "SPDY/3.1"}, {"X-Stream-Protocol-Version", "v4.channel.k8s.io"}};
};

TEST_F(RemoteCommands, RunOverWebSocket) {
  const auto reply = Ask(exec_, {{"Upgrade", "websocket"},
                                 {"Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="},
                                 {"Sec-WebSocket-Protocol", "v4.channel.k8s.io, v5.channel.k8s.io"}});
  EXPECT_EQ(net::Header(reply->headers(), "Sec-WebSocket-Accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
  EXPECT_EQ(net::Header(reply->headers(), "Sec-WebSocket-Protocol"), "v5.channel.k8s.io");
  const auto masked = [](char first, std::string payload) {
    for (char& byte : payload) byte ^= 'm';
    return first + BigEndian(0x80 | payload.size(), 1) + "mmmm" + payload;
  };
  // A message in two fragments with a ping between them, and then the end of the input.
  net::Stream& stream = reply->upgraded();
  stream.Write(masked('\x02', "\0he"s) + masked('\x89', "?") + masked('\x80', "llo") + masked('\x82', "\xff\0"s))
      .value();
  const std::string expected =
      "\x82\x01\x01"
      "\x8a\x01?"
      "\x82\x06\x01hello"
      "\x82\x05\x02"
      "done"
      "\x82\x7e";
  EXPECT_EQ(net::ReadExactly(stream, expected.size(), net::Eventually()).value(), expected);
  const uint64_t size = FromBigEndian(net::ReadExactly(stream, 2, net::Eventually()).value());
  EXPECT_THAT(net::ReadExactly(stream, size, net::Eventually()).value(),
              HasSubstr(R"({"reason":"ExitCode","message":"3"})"));
}

TEST_F(RemoteCommands, RunOverSpdy) {
  const auto reply = Ask(exec_, spdy_);
  SpdyTestClient client(reply->upgraded());
  for (const auto& [id, type] : {std::pair{1, "error"}, {3, "stdin"}, {5, "stdout"}, {7, "stderr"}})
    client.Open(id, {{"streamtype", type}});
  client.SendLast(3, "hello");
  std::map<uint32_t, std::string> data = client.Collect(4);
  EXPECT_EQ(data[5], "hello");
  EXPECT_EQ(data[7], "done");
  EXPECT_THAT(data[1], HasSubstr("NonZeroExitCode"));
}

TEST_F(RemoteCommands, AreRefusedWithAReason) {
  const auto refusal = [&](const std::string& target, const net::Fields& headers) {
    return Ask(target, headers)->ReadAll(net::Eventually()).value();
  };
  EXPECT_EQ(refusal(exec_, {}), "Upgrade request required");
  EXPECT_THAT(refusal("/?container=app&stdout=1", spdy_), HasSubstr("a command"));
  EXPECT_THAT(refusal("/?container=other&command=ls&stdout=1", spdy_), HasSubstr("is not valid"));
  EXPECT_THAT(refusal("/?container=forged&command=ls&stdout=1", spdy_), HasSubstr("is not running"));
}

TEST(PortForward, GivesEachPortTwoChannelsOfAWebSocket) {
  const net::Served pod({.handle = net::EchoBody});
  const net::Served front({.handle = [](net::Exchange& exchange) {
    if (!ServePortForward(nullptr, exchange).ok()) exchange.Respond({.status = 400});
  }});
  const auto open = [&](std::string_view ports) {
    const net::Fields headers{
        {"Upgrade", "websocket"}, {"Sec-WebSocket-Key", "key"}, {"Sec-WebSocket-Protocol", "v4.channel.k8s.io"}};
    return front.Client().Open({.target = fmt::format("/?ports={}", ports), .headers = headers}, net::Eventually());
  };
  for (const char* ports : {"", "0", "80,x", "65536"}) EXPECT_EQ((*open(ports))->status(), 400) << ports;

  const int port = pod.server->port();
  const auto reply = open(std::to_string(port)).value();
  net::Stream& stream = reply->upgraded();
  const std::string named = {static_cast<char>(port & 0xff), static_cast<char>(port >> 8)};
  EXPECT_EQ(net::ReadExactly(stream, 10, net::Eventually()).value(), "\x82\x03\0"s + named + "\x82\x03\x01" + named);
  const std::string message = "\0POST / HTTP/1.0\r\nContent-Length: 5\r\n\r\nhello"s;
  stream.Write("\x82" + BigEndian(0x80 | message.size(), 1) + "\0\0\0\0"s + message).value();
  // The pod's answer, and then the closing frame.
  std::string received;
  while (!received.ends_with("\x88\x02\x03\xe8")) received += net::ReadExactly(stream, 1, net::Eventually()).value();
  EXPECT_THAT(received, HasSubstr("hello"));
}

TEST(PortForward, CarriesAConnectionAndReportsOneThatFails) {
  const net::Served pod({.handle = net::EchoBody});
  const net::Served front({.handle = [](net::Exchange& exchange) { ServePortForward(nullptr, exchange).value(); }});
  const net::HttpRequest request{
      .headers = {{"Upgrade", "SPDY/3.1"}, {"X-Stream-Protocol-Version", "portforward.k8s.io"}}};
  const auto reply = front.Client().Open(request, net::Eventually()).value();
  SpdyTestClient client(reply->upgraded());
  for (const auto& [id, port] : {std::pair{1, pod.server->port()}, {5, 0}}) {
    client.Open(id, {{"streamtype", "error"}, {"requestid", std::to_string(id)}});
    client.Open(id + 2, {{"streamtype", "data"}, {"requestid", std::to_string(id)}, {"port", std::to_string(port)}});
  }
  client.SendLast(3, "POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello");
  std::map<uint32_t, std::string> data = client.Collect(4);
  EXPECT_EQ(data[1], "");
  EXPECT_THAT(data[3], ::testing::EndsWith("hello"));
  EXPECT_THAT(data[5], HasSubstr("error forwarding port 0"));
}

TEST(SpdyHeaderCodec, RoundTripsAndRefusesWhatIsDamagedOrHuge) {
  Random random(1);
  SpdyHeaderCodec sender;
  SpdyHeaderCodec receiver;
  for (int round = 0; round < 200; ++round) {
    net::Fields headers(random.Below(4));
    for (auto& field : headers) field = {random.Suffix(5), random.Suffix(static_cast<int>(random.Below(200)))};
    ASSERT_EQ(receiver.Decompress(sender.Compress(headers)).value(), headers);
    EXPECT_FALSE(SpdyHeaderCodec().Decompress(SpdyHeaderCodec().Compress(headers).substr(0, random.Below(8))).ok());
  }
  EXPECT_FALSE(receiver.Decompress(sender.Compress({{"bomb", std::string(1 << 20, 'x')}})).ok());
}

}  // namespace
}  // namespace skiff::containers
