#include "net/http/server.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "base/platform.h"
#include "net/http/testing/served.h"

namespace skiff::net {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// With each Date header that is well formed cut down to its name.
std::string Undated(std::string replies) {
  RE2::GlobalReplace(&replies, R"(Date: [A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT)", "Date");
  return replies;
}

TEST(HttpServer, AnswersPipelinedAndChunkedRequestsInOrder) {
  const Served served({.handle = EchoBody});
  const auto stream = served.SendRaw(
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;note\r\non\r\n1\r\ne\r\n0\r\nTrailer: x\r\n\r\n"
      "POST / HTTP/1.1\r\nContent-Length: 3\r\nConnection: close\r\n\r\ntwo");
  EXPECT_EQ(Undated(ReadToEnd(*stream)),
            "HTTP/1.1 200 OK\r\nDate\r\nContent-Length: 3\r\n\r\none"
            "HTTP/1.1 200 OK\r\nDate\r\nConnection: close\r\nContent-Length: 3\r\n\r\ntwo");
}

TEST(HttpServer, AsksForABodyOnlyIfItFits) {
  const Served served({.max_body_bytes = 4, .handle = EchoBody});
  const std::string head = "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nConnection: close\r\nContent-Length: ";
  const auto fits = served.SendRaw(head + "4\r\n\r\n");
  EXPECT_EQ(ReadExactly(*fits, 25, Eventually()).value(), "HTTP/1.1 100 Continue\r\n\r\n");
  fits->Write("body").value();
  EXPECT_THAT(ReadToEnd(*fits), EndsWith("\r\n\r\nbody"));
  EXPECT_THAT(ReadToEnd(*served.SendRaw(head + "5\r\n\r\n")), StartsWith("HTTP/1.1 413"));
}

TEST(HttpServer, RefusesWhatIsMalformedOrPastALimit) {
  const Served served({.max_header_bytes = 200, .max_body_bytes = 4, .handle = [](Exchange&) { ADD_FAILURE(); }});
  const std::string chunked = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::pair<std::string, std::string> cases[] = {
      {"nonsense\r\n\r\n", "400"},
      {"GET / HTTP/1.1\r\nName : value\r\n\r\n", "400"},
      {"GET / HTTP/1.1\r\nName: a\r\n folded\r\n\r\n", "400"},
      {"GET / HTTP/1.1\r\nName: a\rb\r\n\r\n", "400"},
      {"PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "400"},
      {"PUT / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "400"},
      {"PUT / HTTP/1.1\r\nContent-Length: 0\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
      {"PUT / HTTP/1.1\r\nContent-Length: 1, 1\r\n\r\n", "400"},
      {"GET /a b HTTP/1.1\r\n\r\n", "400"},
      {"GET / x\r\n\r\n", "400"},
      {chunked + "fffffffffffffffff\r\n", "400"},
      {chunked + "1;a=\"\n\"\r\n", "400"},
      {chunked + "1;" + std::string(5000, 'x'), "400"},
      {chunked + "0\r\nTrailer: " + std::string(5000, 'x'), "400"},
      {chunked + "1\r\nab\r\n", "400"},
      {chunked + "3\r\nabc\r\n3\r\nabc\r\n", "413"},
      {"GET / HTTP/1.1\r\nName: " + std::string(200, 'x'), "431"},
      {"PUT / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", "501"},
      {"PUT / HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n", "501"},
      {"PRI * HTTP/2.0\r\n\r\n", "505"},
  };
  for (const auto& [request, status] : cases) {
    EXPECT_THAT(ReadToEnd(*served.SendRaw(request)), StartsWith("HTTP/1.1 " + status)) << request;
  }
}

TEST(HttpServer, GivesUpOnAHalfSentRequest) {
  const Served served({.request_timeout = 20ms, .handle = EchoBody});
  for (const char* half : {"GET / HTTP/1.1\r\nHo", "PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf"}) {
    EXPECT_THAT(ReadToEnd(*served.SendRaw(half)), StartsWith("HTTP/1.1 408"));
  }
}

TEST(HttpServer, ClosesAnIdleConnection) {
  const Served served({.idle_timeout = 1ms, .handle = EchoBody});
  const auto idle = served.SendRaw("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
  char bytes[1000];
  Result<size_t> count = size_t{1};
  while (count.value_or(0) > 0) count = idle->Read(bytes, Eventually());
  EXPECT_FALSE(count.Is(Reason::kTimeout));
}

TEST(HttpServer, BoundsTheBodiesThatAreStillArriving) {
  const Served served({.max_unfinished_body_bytes = 100 << 10, .handle = EchoBody});
  const auto status = [&](size_t size) {
    return served.Client().Send({.method = "PUT", .body = std::string(size, 'x')}, Eventually())->status;
  };
  EXPECT_EQ(status(1 << 20), 429);
  EXPECT_EQ(status(100 << 10), 200);
}

TEST(HttpServer, ClosesConnectionsPastItsLimit) {
  const Served served({.max_connections = 2, .handle = EchoBody, .evictable_after = 1h});
  const HttpClient first = served.Client();
  const HttpClient second = served.Client();
  EXPECT_TRUE(first.Send({}, Eventually()).ok());
  EXPECT_TRUE(second.Send({}, Eventually()).ok());
  EXPECT_TRUE(served.Client().Send({}, Eventually()).Is(Reason::kServiceUnavailable));
  EXPECT_TRUE(first.Send({}, Eventually()).ok());
}

TEST(HttpServer, MakesRoomByClosingTheIdlestConnection) {
  Signal hung_up;
  const auto handle = [&](Exchange& exchange) {
    exchange.BeginStream(200, {});
    if (exchange.request().path != "/watch") return;
    exchange.OnHangUp([&] { hung_up.Notify(); });
    hung_up.Wait(Eventually());
  };
  const Served served({.max_connections = 2, .handle = handle, .evictable_after = 0ms});
  const auto watch = served.Client().Open({.target = "/watch"}, Eventually()).value();
  const auto silent = served.SendRaw("");
  EXPECT_TRUE(served.Client().Send({}, Eventually()).ok());
  EXPECT_EQ(ReadToEnd(*silent), "");
  EXPECT_TRUE(watch->Read(After(0s)).Is(Reason::kTimeout));
}

TEST(HttpServer, AClientThatIgnoresRetryAfterWaitsAndLosesItsPlace) {
  const auto handle = [](Exchange& exchange) { exchange.Respond({429, {{"Retry-After", "1"}}}); };
  const Served served({.max_connections = 1, .handle = handle, .evictable_after = 1h});
  const HttpClient flooder = served.Client();
  const Deadline pause_ends = After(100ms);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(flooder.Send({}, Eventually())->status, 429);
  EXPECT_GE(After({}), pause_ends);
  bool let_in = false;
  for (const Deadline end = Eventually(); !let_in && After({}) < end;) let_in = served.Client().Send({}, end).ok();
  EXPECT_TRUE(let_in);
}

TEST(HttpServer, AnExceptionFailsOnlyItsRequest) {
  const Served served({.handle = [](Exchange& exchange) {
    if (exchange.request().path == "/late") exchange.BeginStream(200, {});
    throw std::runtime_error("thrown");
  }});
  EXPECT_FALSE(served.Client().Send({.target = "/late"}, Eventually()).ok());
  EXPECT_EQ(served.Client().Send({}, Eventually())->body, "Internal error occurred: thrown\n");
}

TEST(HttpServer, StoppingCancelsAHandlerThatWaitsForAnotherServer) {
  const std::unique_ptr<Listener> deaf = Listener::OnTcp("127.0.0.1", 0).value();
  Served served({.handle = [&](Exchange& exchange) {
    exchange.BeginStream(200, {});
    const HttpClient other({.host = "127.0.0.1", .port = deaf->port()});
    EXPECT_TRUE(other.Send({}, Eventually()).Is(Reason::kServiceUnavailable));
    EXPECT_TRUE(Cancelled());
  }});
  const auto reply = served.Client().Open({}, Eventually()).value();
  served.server.reset();
}

TEST(HttpServer, IdleConnectionsHoldLittleMemory) {
  const size_t count = std::min<size_t>(2000, RaiseOpenFileLimit() / 3);
  const Served served({.handle = EchoBody});
  const std::string request = "PUT / HTTP/1.1\r\nContent-Length: 20000\r\n\r\n" + std::string(20000, 'x');
  const size_t before = platform::AllocatedBytes();
  std::vector<std::unique_ptr<Stream>> idle;
  while (idle.size() < count) idle.push_back(served.SendRaw(request));
  for (const auto& stream : idle) ReadExactly(*stream, 20000, Eventually()).value();
  EXPECT_EQ(served.Client().Send({}, Eventually())->status, 200);
  EXPECT_GE(served.server->connections(), count);
  EXPECT_LT(platform::AllocatedBytes(), before + count * 10000);
}

TEST(HttpServer, StopsEvenIfAClientNeverReads) {
  Served served({.write_timeout = 1h, .handle = [](Exchange& exchange) {
                   exchange.BeginStream(200, {});
                   EXPECT_FALSE(exchange.Write(std::string(32 << 20, 'x')));
                 }});
  const auto reply = served.Client().Open({}, Eventually()).value();
  served.server.reset();
  EXPECT_FALSE(reply->ReadAll(Eventually()).ok());
}

TEST(HttpServer, StreamsToAnHttp10ClientWithoutChunks) {
  const Served served({.handle = [](Exchange& exchange) {
    exchange.BeginStream(200, {});
    exchange.Write("text");
  }});
  EXPECT_EQ(Undated(ReadToEnd(*served.SendRaw("GET / HTTP/1.0\r\n\r\n"))),
            "HTTP/1.1 200 OK\r\nDate\r\nConnection: close\r\n\r\ntext");
}

TEST(HttpServer, NamesAPortThatIsInUse) {
  const Served served({.handle = EchoBody});
  Loop loop;
  const int port = served.server->port();
  EXPECT_THAT(HttpServer::Start({.port = port, .handle = EchoBody}, {&loop}).error().message,
              HasSubstr(fmt::format("127.0.0.1:{}: Address already in use", port)));
}

}  // namespace
}  // namespace skiff::net
