#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <stdexcept>
#include <string>

#include "base/background_loop.h"
#include "net/http/testing/http2_peer.h"

namespace skiff::net {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::Key;
using ::testing::Pair;
using H2 = Http2Peer;

class Http2 : public ::testing::Test {
 protected:
  // By default /watch streams until the client hangs up, /bytes?n= sends so many, and anything else is echoed.
  Served Serve(HttpServerOptions options = {}) {
    options.tls = TestCredentials::Get().serving;
    if (!options.handle) options.handle = [this](Exchange& exchange) { Handle(exchange); };
    return Served(std::move(options));
  }

  void Handle(Exchange& exchange) {
    const HttpRequest& request = exchange.request();
    if (request.path == "/watch") {
      Signal hung_up;
      exchange.OnHangUp([&] { hung_up.Notify(); });
      exchange.BeginStream(200, {});
      EXPECT_TRUE(hung_up.Wait(Eventually()));
    } else if (request.path == "/bytes") {
      exchange.Respond({.body = Pattern(std::stoul(request.query.at(0).second))});
    } else {
      EchoBody(exchange);
    }
    ++handled_;
    returned_.Notify();
  }

  bool AwaitHandled(int count) {
    while (handled_ < count && returned_.Wait(Eventually())) continue;
    return handled_ == count;
  }

  static std::string Pattern(size_t size) {
    std::string text;
    while (text.size() < size) text += std::to_string(text.size());
    return text.substr(0, size);
  }

  static std::string Repeated(std::string_view frames, int times) {
    std::string all;
    while (times-- > 0) all += frames;
    return all;
  }

  static std::string Put(int32_t id, size_t size, bool last = true) {
    return H2::Head(id, "PUT", "/") + H2::Data(id, Pattern(size), last);
  }

  static void Watch(H2& peer, int32_t id) {
    peer.Send(H2::Get(id, "/watch"));
    ASSERT_TRUE(peer.ReadUntil([&] { return peer.replies[id].status() == "200"; }));
  }

  std::atomic<int> handled_ = 0;
  Signal returned_;
};

TEST_F(Http2, AHandlerSeesWhatItWouldOverHttp11) {
  const Served served = Serve({.handle = [](Exchange& exchange) {
    const HttpRequest& request = exchange.request();
    EXPECT_EQ(request.path, "/a b");
    EXPECT_THAT(request.query, ElementsAre(Pair("q", "1")));
    EXPECT_THAT(request.headers, ElementsAre(Pair("host", "here"), Pair("accept", "x")));
    exchange.Respond(
        {201, {{"Note", "a\nb"}, {"Connection", "close"}}, request.peer.value().common_name + request.body});
  }});
  const KeyPair& authority = TestCredentials::Get().authority;
  const KeyPair user = IssueClientCertificate(authority, "user", {}).value();
  H2 peer(served, 100, *TlsContext::ForClient(authority.certificate, user.certificate, user.key).value());
  const std::string accept = H2::Literal("accept", "x ");
  EXPECT_EQ(peer.Ask(1, H2::Head(1, "PUT", "/a%20b?q=1", accept) + H2::Data(1, "!")).body, "user!");
  EXPECT_THAT(peer.replies[1].headers,
              ElementsAre(Pair(":status", "201"), Pair("note", "a\\nb"), Key("date"), Pair("content-length", "5")));
  EXPECT_EQ(peer.Ask(3, H2::Head(3, "HEAD", "/a%20b?q=1", accept) + H2::Data(3, "")).body, "");
  EXPECT_EQ(Header(peer.replies[3].headers, "Content-Length"), "4");
}

TEST_F(Http2, RepliesArriveWholeFromAnyLoopThroughAnyWindow) {
  BackgroundLoop background;
  const Served served = Serve({.handle = [&](Exchange& exchange) {
    const std::string_view body = exchange.request().body;
    const auto send = [&] {
      if (body.size() % 2 == 0) return EchoBody(exchange);
      exchange.BeginStream(200, {});
      for (size_t at = 0; at < body.size(); at += 100'000) EXPECT_TRUE(exchange.Write(body.substr(at, 100'000)));
    };
    body.size() % 4 < 2 ? send() : background.Run(send);
  }});
  std::mt19937 random(1);
  for (const uint32_t window : {0, 1 << 30}) {
    H2 peer(served, window);
    std::map<int32_t, size_t> sizes;
    for (int32_t id = 1; id < 64; id += 2) sizes[id] = random() % (id < 32 ? 600'000 : 100);
    Loop loop;
    TaskGroup sending;
    sending.Spawn(loop, [&] {
      for (const auto& [id, size] : sizes) peer.Send(Put(id, size));
      for (int round = 0; round < 20; ++round) {
        for (const auto& [id, size] : sizes)
          peer.Send(H2::Frame(NGHTTP2_WINDOW_UPDATE, 0, id, H2::Number(30'001 + random() % 9999)));
      }
    });
    for (const auto& [id, size] : sizes)
      EXPECT_TRUE(peer.Await(id).ended && peer.replies[id].body == Pattern(size)) << size;
  }
}

TEST_F(Http2, AStreamThatIsNotReadBlocksNoOtherAndIsResetInTime) {
  const Served served = Serve({.write_timeout = 300ms});
  H2 peer(served, 10);
  peer.Send(H2::Get(1, "/bytes?n=1000000") + H2::Get(3, "/bytes?n=11"));
  EXPECT_EQ(peer.Ask(5, Put(5, 10)).body, Pattern(10));
  EXPECT_EQ(peer.Await(1).reset, NGHTTP2_CANCEL);
  EXPECT_EQ(peer.Await(3).reset, NGHTTP2_CANCEL);
  EXPECT_TRUE(AwaitHandled(3));
}

TEST_F(Http2, ShortRepliesThatAreNotReadHoldNoHandlerAndAreBounded) {
  const Served served = Serve({.write_timeout = 1h, .max_bytes_held_by_connection = 100'000});
  H2 peer(served, 0);
  peer.Send(H2::Get(1, "/bytes?n=60000"));
  EXPECT_TRUE(AwaitHandled(1));
  EXPECT_EQ(peer.Ask(3, H2::Get(3, "/bytes?n=60000")).reset, NGHTTP2_ENHANCE_YOUR_CALM);
  peer.Send(H2::Get(5, "/bytes?n=37500"));
  EXPECT_TRUE(AwaitHandled(3));
  EXPECT_EQ(peer.Ask(7, H2::Get(7)).reset, NGHTTP2_REFUSED_STREAM);
  EXPECT_EQ(peer.Ask(1, H2::Frame(NGHTTP2_WINDOW_UPDATE, 0, 1, H2::Number(60000))).body, Pattern(60000));
}

TEST_F(Http2, AResetOrAClosedConnectionEndsTheHandler) {
  const Served served = Serve();
  {
    H2 peer(served);
    Watch(peer, 1);
    Watch(peer, 3);
    peer.Send(H2::Reset(1));
    EXPECT_TRUE(AwaitHandled(1));
    EXPECT_TRUE(peer.Ask(5, H2::Head(5, "HEAD", "/watch") + H2::Data(5, "")).ended);
    EXPECT_TRUE(AwaitHandled(2));
  }
  EXPECT_TRUE(AwaitHandled(3));
}

TEST_F(Http2, AFailureCutsOffOnlyItsStream) {
  const Served served = Serve({.handle = [](Exchange& exchange) {
    if (exchange.request().path == "/late") exchange.BeginStream(200, {});
    if (exchange.request().path == "/upgrade") {
      EXPECT_FALSE(exchange.Upgrade({}).Write("text").ok());
    }
    if (exchange.request().path != "/silent") throw std::runtime_error("thrown");
  }});
  H2 peer(served);
  EXPECT_EQ(peer.Ask(1, H2::Get(1, "/late")).reset, NGHTTP2_INTERNAL_ERROR);
  EXPECT_EQ(peer.Ask(3, H2::Get(3, "/upgrade")).reset, NGHTTP2_HTTP_1_1_REQUIRED);
  EXPECT_EQ(peer.Ask(5, H2::Get(5)).body, "Internal error occurred: thrown\n");
  EXPECT_EQ(peer.Ask(7, H2::Get(7, "/silent")).status(), "500");
}

TEST_F(Http2, RefusesARequestPastALimitAndGoesOn) {
  const Served served = Serve({.max_body_bytes = 4});
  H2 peer(served);
  const std::string expecting = H2::Literal("expect", "100-continue");
  EXPECT_EQ(peer.Ask(1, Put(1, 5)).status(), "413");
  EXPECT_EQ(peer.Ask(3, H2::Head(3, "PUT", "/", expecting + H2::Literal("content-length", "5"))).status(), "413");
  EXPECT_EQ(peer.Ask(5, H2::Get(5, "/", Repeated(H2::Literal("a", ""), 1000))).status(), "431");
  const std::string large = H2::Literal("a", std::string(4000, 'x'), /*indexed=*/true);
  EXPECT_EQ(peer.Ask(7, H2::Get(7, "/", large + std::string(20, H2::kLastIndexed))).status(), "431");
  EXPECT_TRUE(peer.Send(H2::Get(9, "/", large + std::string(10'000, H2::kLastIndexed))));
  EXPECT_TRUE(peer.ReadUntil([&] { return peer.replies[9].reset.has_value(); }));
  peer.Send(H2::Head(11, "PUT", "/", expecting));
  EXPECT_TRUE(peer.ReadUntil([&] { return peer.replies[11].status() == "100"; }));
  EXPECT_EQ(peer.Ask(11, H2::Data(11, "body")).body, "body");
  EXPECT_TRUE(AwaitHandled(1));
}

TEST_F(Http2, GivesUpOnAHalfSentRequestAndThenOnAnIdleConnection) {
  const Served served = Serve({.request_timeout = 1s, .idle_timeout = 1s});
  H2 peer(served);
  Watch(peer, 1);
  EXPECT_EQ(peer.Ask(3, Put(3, 4, /*last=*/false)).status(), "408");
  peer.Send(H2::Reset(1));
  EXPECT_TRUE(peer.Closes());
  EXPECT_EQ(peer.goaway, NGHTTP2_NO_ERROR);
}

TEST_F(Http2, BoundsTheBodiesThatAreStillArriving) {
  const Served served = Serve({.max_unfinished_body_bytes = 1 << 20, .max_bytes_held_by_connection = 900 << 10});
  H2 first(served);
  H2 second(served);
  first.Send(Put(1, 800 << 10, /*last=*/false));
  EXPECT_EQ(first.Ask(3, Put(3, 200 << 10)).status(), "429");
  EXPECT_EQ(second.Ask(1, Put(1, 800 << 10)).status(), "429");
  EXPECT_EQ(second.Ask(3, Put(3, 100 << 10)).status(), "200");
  first.Send(H2::Reset(1));
  ASSERT_TRUE(first.Ping());
  EXPECT_EQ(second.Ask(5, Put(5, 800 << 10)).status(), "200");
}

TEST_F(Http2, BoundsItsStreams) {
  const Served served = Serve({.max_streams = 2});
  H2 peer(served);
  Watch(peer, 1);
  Watch(peer, 3);
  peer.Send(H2::Reset(1));
  Watch(peer, 5);
  EXPECT_FALSE(peer.Ask(7, H2::Get(7)).ended);
  EXPECT_EQ(peer.goaway, NGHTTP2_PROTOCOL_ERROR);
}

TEST_F(Http2, BoundsTheHandlersOfStreamsThatWereReset) {
  FiberMutex gate;
  const auto handle = [&](Exchange& exchange) {
    exchange.BeginStream(200, {});
    const std::lock_guard waiting(gate);
  };
  const Served served = Serve({.handle = handle, .max_streams = 2});
  const std::lock_guard closed(gate);
  H2 peer(served);
  for (const int32_t id : {1, 3, 5, 7}) {
    Watch(peer, id);
    peer.Send(H2::Reset(id));
  }
  peer.Send(H2::Get(9));
  peer.ReadUntil([&] { return peer.replies.contains(9); });
  EXPECT_EQ(peer.replies[9].reset, NGHTTP2_REFUSED_STREAM);
}

TEST_F(Http2, ClosesAConnectionThatFloodsItWithFrames) {
  const Served served = Serve();
  std::string resets;
  std::string provoked_resets;
  for (int32_t id = 1; id < 40'000; id += 2) {
    resets += H2::Head(id, "PUT", "/") + H2::Reset(id);
    provoked_resets += H2::Get(id, "/", H2::Literal("connection", "close"));
  }
  const std::string floods[] = {resets, provoked_resets, Repeated(H2::Frame(NGHTTP2_PING, 0, 0, "12345678"), 20'000),
                                Repeated(H2::Frame(NGHTTP2_SETTINGS, 0, 0), 200),
                                H2::Head(1, "PUT", "/") + Repeated(H2::Frame(NGHTTP2_DATA, 0, 1), 20'000)};
  for (const std::string& flood : floods) {
    H2 peer(served);
    peer.Send(flood);
    EXPECT_TRUE(peer.Closes()) << &flood - floods;
    // Newer versions of nghttp2 end the connection at the first malformed request.
    if (flood == provoked_resets && peer.goaway == NGHTTP2_PROTOCOL_ERROR) continue;
    EXPECT_EQ(peer.goaway, NGHTTP2_ENHANCE_YOUR_CALM) << &flood - floods;
  }
  H2 peer(served);
  peer.Send(H2::Head(1, "GET", "/", {}, 0) + Repeated(H2::Frame(NGHTTP2_CONTINUATION, 0, 1), 9));
  EXPECT_TRUE(peer.Closes());
}

TEST_F(Http2, EndingManyWatchesIsNoFlood) {
  const Served served = Serve();
  H2 peer(served);
  for (int32_t first = 1; first < 8000; first += 1000) {
    std::string watches;
    std::string resets;
    for (int32_t id = first; id < first + 1000; id += 2) {
      watches += H2::Get(id, "/watch");
      resets += H2::Reset(id);
    }
    peer.Send(watches);
    ASSERT_TRUE(peer.ReadUntil([&] { return peer.replies.contains(first + 998); }));
    peer.Send(resets);
  }
  EXPECT_TRUE(peer.Ping());
  EXPECT_EQ(peer.goaway, std::nullopt);
}

TEST_F(Http2, AClientThatIgnoresRetryAfterWaitsAndLosesItsPlace) {
  const auto handle = [](Exchange& exchange) { exchange.Respond({429, {{"Retry-After", "1"}}}); };
  const Served served = Serve({.max_connections = 1, .handle = handle, .evictable_after = 1h});
  H2 flooder(served);
  const Deadline pause_ends = After(100ms);
  for (const int32_t id : {1, 3, 5}) EXPECT_EQ(flooder.Ask(id, H2::Get(id)).status(), "429");
  EXPECT_GE(After({}), pause_ends);
  EXPECT_TRUE(served.Client().Send({}, Eventually()).ok());
  EXPECT_TRUE(flooder.Closes());
}

TEST_F(Http2, AConnectionWithARequestToAnswerKeepsItsPlace) {
  const Served served = Serve({.max_connections = 1, .evictable_after = 0ms});
  H2 peer(served);
  Watch(peer, 1);
  EXPECT_FALSE(served.Client().Send({}, Eventually()).ok());
  EXPECT_TRUE(peer.Ping());
}

TEST_F(Http2, StoppingSaysGoAwayAndEndsStreamsCleanly) {
  Served served = Serve();
  H2 peer(served);
  peer.Send(Put(1, 4, /*last=*/false));
  Watch(peer, 3);
  served.server.reset();
  EXPECT_TRUE(peer.Closes());
  EXPECT_EQ(peer.goaway, NGHTTP2_NO_ERROR);
  EXPECT_EQ(peer.replies[1].reset, NGHTTP2_REFUSED_STREAM);
  EXPECT_TRUE(peer.replies[3].ended);
}

TEST_F(Http2, StopsEvenIfAClientNeverReads) {
  Served served = Serve({.write_timeout = 1h, .handle = [](Exchange& exchange) {
                           exchange.BeginStream(200, {});
                           EXPECT_FALSE(exchange.Write(std::string(32 << 20, 'x')));
                         }});
  H2 by_window(served, 0);
  H2 by_socket(served);
  Watch(by_window, 1);
  Watch(by_socket, 1);
  served.server.reset();
  EXPECT_FALSE(by_socket.Await(1).ended);
}

TEST_F(Http2, SurvivesDamagedFrames) {
  const Served served = Serve();
  const std::string frames = Put(1, 50) + H2::Get(3, "/watch") + H2::Reset(3) + Put(5, 9, /*last=*/false) +
                             H2::Frame(NGHTTP2_WINDOW_UPDATE, 0, 1, H2::Number(100)) + H2::Get(7);
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string damaged = frames;
    damaged[random() % damaged.size()] = static_cast<char>(random() % 16);
    H2 peer(served, round % 2 * 100);
    peer.Send(damaged);
    peer.CloseWrite();
    EXPECT_TRUE(peer.Closes());
  }
  EXPECT_EQ(H2(served).Ask(1, Put(1, 10)).body, Pattern(10));
}

}  // namespace
}  // namespace skiff::net
