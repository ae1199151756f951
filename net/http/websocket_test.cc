#include "net/http/websocket.h"

#include <gtest/gtest.h>

#include <string>

#include "net/http/testing/served.h"

namespace skiff::net {
namespace {

using namespace std::string_literals;

// A client's frame of under 126 bytes.
std::string MaskedFrame(char first, std::string payload) {
  for (char& byte : payload) byte ^= 'm';
  return std::string{first, static_cast<char>(0x80 | payload.size())} + "mmmm" + payload;
}

// All that the server sends after the handshake, to a client that sends these frames and no more.
std::string ServerFrames(std::string_view frames, const std::function<void(WebSocket&)>& serve) {
  const Served served({.handle = [&](Exchange& exchange) {
    WebSocket socket(UpgradeToWebSocket(exchange, "test"));
    serve(socket);
  }});
  const auto reply = served.Client().Open({}, Eventually()).value();
  reply->upgraded().Write(frames).value();
  reply->upgraded().CloseWrite();
  return ReadToEnd(reply->upgraded());
}

TEST(WebSocket, JoinsFragmentsAndAnswersPingsAndTheClose) {
  const std::string frames = MaskedFrame('\x01', "he") + MaskedFrame('\x89', "?") + MaskedFrame('\x80', "llo") +
                             MaskedFrame('\x82', "") + MaskedFrame('\x88', "");
  const auto echo = [](WebSocket& socket) {
    while (const auto message = socket.Receive().value()) socket.Write(*message, kNever).value();
    EXPECT_TRUE(socket.Write("too late", kNever).ok());
  };
  EXPECT_EQ(ServerFrames(frames, echo), "\x8a\x01?\x82\x05hello\x82\x00\x88\x02\x03\xe8"s);
}

TEST(WebSocket, SendsALargeMessageAsOneFrame) {
  const std::string large(0x20000, 'x');
  const auto send = [&](WebSocket& socket) { socket.Write(large, kNever).value(); };
  EXPECT_TRUE(ServerFrames("", send) == "\x82\x7f\0\0\0\0\0\x02\0\0"s + large);
}

TEST(WebSocket, ClosesOnceAndReadsOn) {
  const auto close = [](WebSocket& socket) {
    socket.CloseWrite();
    socket.CloseWrite();
    EXPECT_EQ(socket.Receive().value(), "late");
    EXPECT_EQ(socket.Receive().value(), std::nullopt);
  };
  EXPECT_EQ(ServerFrames(MaskedFrame('\x82', "late") + MaskedFrame('\x88', ""), close), "\x88\x02\x03\xe8");
}

TEST(WebSocket, RefusesWhatIsUnmaskedHugeOrCutShort) {
  const std::pair<std::string, Reason> cases[] = {
      {"\x82\x01x", Reason::kBadRequest},
      {"\x82\xff\0\0\0\0\x01\0\0\x01mmmm"s, Reason::kRequestEntityTooLarge},
      {MaskedFrame('\x02', "half"), Reason::kServiceUnavailable},
  };
  for (const auto& each : cases) {
    ServerFrames(each.first, [&](WebSocket& socket) { EXPECT_TRUE(socket.Receive().Is(each.second)) << each.first; });
  }
}

}  // namespace
}  // namespace skiff::net
