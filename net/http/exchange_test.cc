#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/file.h"
#include "net/http/testing/served.h"
#include "net/http/url.h"
#include "net/socket_group.h"

namespace skiff::net {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

// The client against the server, with and without TLS.
class HttpBothWays : public ::testing::TestWithParam<bool> {
 protected:
  static HttpServerOptions With(std::function<void(Exchange&)> handle) {
    return {.tls = GetParam() ? TestCredentials::Get().serving : nullptr, .handle = std::move(handle)};
  }
};

INSTANTIATE_TEST_SUITE_P(Tls, HttpBothWays, ::testing::Bool());

void StreamUntilHangUp(Exchange& exchange) {
  Signal hung_up;
  exchange.OnHangUp([&] { hung_up.Notify(); });
  exchange.BeginStream(200, {});
  exchange.Write("first\n");
  EXPECT_TRUE(hung_up.Wait(Eventually()));
}

TEST_P(HttpBothWays, CarriesEveryPartOfARequestAndItsReply) {
  const Served served(With([](Exchange& exchange) {
    const HttpRequest& request = exchange.request();
    EXPECT_EQ(request.method, "PATCH");
    EXPECT_EQ(request.path, "/a b");
    EXPECT_EQ(request.query, (Fields{{"selector", "a in (b,c)&d"}}));
    EXPECT_EQ(Header(request.headers, "x-default"), "overridden");
    exchange.Respond({.status = 201, .headers = {{"Note", "a\r\nForged: yes"}}, .body = request.body});
  }));
  HttpClientOptions options = served.ClientOptions();
  options.headers = {{"X-Default", "given"}};
  const HttpRequest request{.method = "PATCH",
                            .target = Target("/a%20b", {{"selector", "a in (b,c)&d"}}),
                            .headers = {{"X-Default", "overridden"}},
                            .body = "content"};
  const HttpResponse response = HttpClient(options).Send(request, Eventually()).value();
  EXPECT_EQ(response.status, 201);
  EXPECT_EQ(response.body, "content");
  EXPECT_THAT(std::string(Header(response.headers, "Note")), HasSubstr("Forged"));
  EXPECT_EQ(Header(response.headers, "Forged"), "");
}

TEST_P(HttpBothWays, OneConnectionServesThreadsAndLoopsWithBodiesOfAnySize) {
  const Served served(With(EchoBody));
  const HttpClient client = served.Client();
  const auto echo = [&] {
    for (const size_t size : {0, 1, 4096, 16384, 65537, 3 << 20}) {
      std::string body(size, 'x');
      for (size_t i = 0; i < size; i += 251) body[i] = static_cast<char>(i);
      EXPECT_TRUE(client.Send({.method = "POST", .body = body}, Eventually())->body == body) << size;
    }
  };
  echo();
  for (int i = 0; i < 2; ++i) Loop().Spawn(echo);
  EXPECT_EQ(served.server->connections(), 1u);
}

TEST_P(HttpBothWays, HeadGetsNoBody) {
  const Served served(With([](Exchange& exchange) { exchange.Respond({.body = "text"}); }));
  const HttpClient client = served.Client();
  EXPECT_EQ(client.Send({.method = "HEAD"}, Eventually())->body, "");
  EXPECT_EQ(client.Send({.method = "GET"}, Eventually())->body, "text");
}

TEST_P(HttpBothWays, LinesMaySpanChunksAndTheConnectionOutlivesTheStream) {
  const Served served(With([](Exchange& exchange) {
    exchange.OnHangUp([] { ADD_FAILURE() << "nobody hung up"; });
    exchange.BeginStream(200, {});
    for (const char* chunk : {"one\ntw", "", "o\n\nth", "ree"}) {
      EXPECT_TRUE(exchange.Write(chunk));
      Yield();
    }
  }));
  const HttpClient client = served.Client();
  for (int round = 0; round < 3; ++round) {
    const auto reply = client.Open({}, Eventually()).value();
    std::vector<std::string> lines;
    while (const auto line = reply->ReadLine(Eventually()).value()) lines.emplace_back(*line);
    EXPECT_THAT(lines, ::testing::ElementsAre("one", "two", "", "three"));
  }
  EXPECT_EQ(served.server->connections(), 1u);
}

TEST_P(HttpBothWays, CancellingEndsTheReadAndTellsTheHandler) {
  Signal returned;
  const Served served(With([&](Exchange& exchange) {
    StreamUntilHangUp(exchange);
    returned.Notify();
  }));
  const auto reply = served.Client().Open({}, Eventually()).value();
  EXPECT_EQ(reply->ReadLine(Eventually()).value(), "first");
  EXPECT_TRUE(reply->Read(After(1ms)).Is(Reason::kTimeout));
  Loop loop;
  loop.Spawn([&] { EXPECT_TRUE(reply->Read(Eventually()).Is(Reason::kServiceUnavailable)); });
  loop.Spawn([&] { reply->Cancel(); });
  EXPECT_TRUE(returned.Wait(Eventually()));
}

TEST_P(HttpBothWays, StoppingTheServerEndsOpenStreamsProperly) {
  Served served(With(StreamUntilHangUp));
  const auto reply = served.Client().Open({}, Eventually()).value();
  EXPECT_EQ(reply->Read(Eventually()).value(), "first\n");
  served.server.reset();
  EXPECT_EQ(reply->Read(Eventually()).value(), "");
}

TEST_P(HttpBothWays, AnAbortedStreamIsAnErrorToTheClient) {
  const Served served(With([](Exchange& exchange) {
    exchange.BeginStream(200, {});
    exchange.Write("half");
    exchange.Abort();
  }));
  EXPECT_TRUE(served.Client().Send({}, Eventually()).Is(Reason::kServiceUnavailable));
}

TEST_P(HttpBothWays, AnUpgradedConnectionIsFullDuplex) {
  const Served served(With([](Exchange& exchange) {
    Stream& stream = exchange.Upgrade({{"Upgrade", "echo"}});
    char buffer[4096];
    while (const size_t count = stream.Read(buffer).value()) stream.Write({buffer, count}).value();
  }));
  const auto reply = served.Client().Open({.headers = {{"Upgrade", "echo"}}}, Eventually()).value();
  ASSERT_EQ(reply->status(), 101);
  const std::string sent(16 << 20, 'e');  // More than the sockets hold, so the writer has to wait.
  Loop loop;
  loop.Spawn([&] {
    EXPECT_TRUE(reply->upgraded().Write(sent, Eventually()).ok());
    reply->upgraded().CloseWrite();
  });
  loop.Spawn([&] { EXPECT_EQ(ReadToEnd(reply->upgraded()).size(), sent.size()); });
}

TEST_P(HttpBothWays, AClientStillSendingCanReadItsRefusal) {
  HttpServerOptions options = With(EchoBody);
  options.max_body_bytes = 1000;
  const Served served(options);
  EXPECT_EQ(served.Client().Send({.method = "PUT", .body = std::string(8 << 20, 'x')}, Eventually())->status, 413);
  EXPECT_EQ(served.Client().Send({.method = "PUT", .body = std::string(1000, 'x')}, Eventually())->status, 200);
}

TEST_P(HttpBothWays, AStreamThatIsNeverReadIsGivenUp) {
  Signal gave_up;
  HttpServerOptions options = With([&](Exchange& exchange) {
    exchange.BeginStream(200, {});
    const std::string chunk(64 << 10, 'x');
    int written = 0;
    while (written < 4096 && exchange.Write(chunk)) ++written;
    EXPECT_LT(written, 4096);
    gave_up.Notify();
  });
  options.write_timeout = 20ms;
  const Served served(options);
  const auto reply = served.Client().Open({}, Eventually()).value();
  EXPECT_TRUE(gave_up.Wait(Eventually()));
}

TEST(HttpClient, WorksOverAUnixSocket) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const std::string path = folder.path() / "socket";
  const HttpClient client({.unix_socket = path});
  EXPECT_THAT(client.Send({}, Eventually()).error().message, HasSubstr(path));
  const Served served({.unix_socket = path, .handle = EchoBody});
  EXPECT_EQ(client.Send({.method = "POST", .body = "hello"}, Eventually())->body, "hello");
}

TEST(HttpClient, ReplacesAConnectionThatTheServerClosed) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const std::string path = folder.path() / "socket";
  const HttpClient client({.unix_socket = path});
  for (int start = 0; start < 2; ++start) {
    const Served served({.unix_socket = path, .handle = EchoBody});
    EXPECT_TRUE(client.Send({.method = "POST"}, Eventually()).ok());
    std::filesystem::remove(path);
  }
}

TEST(HttpClient, ARequestEndsWithItsSocketGroup) {
  const auto silent = Listener::OnTcp("127.0.0.1", 0).value();
  const auto group = std::make_shared<SocketGroup>();
  const HttpClient client({.port = silent->port(), .dial = {.group = group}});
  Loop loop;
  loop.Spawn([&] { EXPECT_TRUE(client.Send({}, Eventually()).Is(Reason::kServiceUnavailable)); });
  const auto accepted = silent->Accept();
  group->Shutdown();
  EXPECT_THAT(client.Send({}, Eventually()).error().message, HasSubstr("cancelled"));
}

TEST(HttpClient, KeepsToItsDeadlineAndItsLimit) {
  const auto silent = Listener::OnTcp("127.0.0.1", 0).value();
  EXPECT_TRUE(HttpClient({.port = silent->port()}).Send({}, After(10ms)).Is(Reason::kTimeout));

  const Served served({.handle = EchoBody});
  const HttpClient client({.port = served.server->port(), .max_body_bytes = 3});
  EXPECT_THAT(client.Send({.method = "POST", .body = "four"}, Eventually()).error().message, HasSubstr("3 bytes"));
  EXPECT_TRUE(client.Send({.target = "/ HTTP/1.1\r\nForged: yes"}, Eventually()).Is(Reason::kBadRequest));
}

}  // namespace
}  // namespace skiff::net
