#include "net/http/wire.h"

#include <gtest/gtest.h>

#include <string>

#include "base/random.h"
#include "net/http/url.h"
#include "net/testing/trickle_stream.h"

namespace skiff::net {
namespace {

Result<std::string> TrickleRequestBody(std::string_view text, Random& random) {
  BufferedStream stream(std::make_unique<TrickleStream>(text, random));
  const RequestHead head = SKIFF_TRY(ParseRequestHead(SKIFF_TRY(ReadHead(stream, 1000, kNever))));
  std::string body;
  for (BodyReader reader(stream, head.framing); !reader.finished();) body += SKIFF_TRY(reader.Next(kNever));
  return body;
}

std::string ArbitraryBytes(Random& random, size_t most) {
  std::string bytes(1 + random.Below(most), '\0');
  for (char& byte : bytes) byte = random.Below(4) == 0 ? "\r\n%+&="[random.Below(6)] : static_cast<char>(random.Next());
  return bytes;
}

TEST(HttpWire, HowBytesArriveNeverChangesWhatIsRead) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::string body;
    std::string text = "POST /path?a=b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    for (uint64_t chunks = random.Below(5); chunks > 0; --chunks) {
      const std::string chunk = ArbitraryBytes(random, 300);
      body += chunk;
      text += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
    }
    text += "0\r\n\r\n";
    EXPECT_EQ(TrickleRequestBody(text, random).value(), body);
    EXPECT_FALSE(TrickleRequestBody(text.substr(0, random.Below(text.size())), random).ok());

    text[random.Below(text.size())] = static_cast<char>(random.Next());
    EXPECT_EQ(TrickleRequestBody(text, random).value_or("refused"),
              TrickleRequestBody(text, random).value_or("refused"));
  }
}

TEST(HttpWire, TakesWhatGoTakesThoughTheStandardDoesNot) {
  EXPECT_EQ(ParseRequestHead("\r\nGET / HTTP/1.1\nName: value \n\n").value().request.headers,
            (Fields{{"Name", "value"}}));
  EXPECT_EQ(ParseResponseHead("HTTP/1.1 204\r\n\r\n", "GET").value().status, 204);
}

TEST(HttpWire, CountsHeadersAndTrailers) {
  const auto lines = [](int count) {
    return fmt::format("{}\r\n", fmt::join(std::vector<std::string_view>(count, "A: b\r\n"), ""));
  };
  EXPECT_TRUE(ParseRequestHead("GET / HTTP/1.1\r\n" + lines(1000)).ok());
  EXPECT_EQ(ParseRequestHead("GET / HTTP/1.1\r\n" + lines(1001)).error().HttpStatus(), 431);
  Random random(1);
  const std::string chunked = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n";
  EXPECT_TRUE(TrickleRequestBody(chunked + lines(63), random).ok());
  EXPECT_TRUE(TrickleRequestBody(chunked + lines(64), random).Is(Reason::kBadRequest));
}

TEST(HttpWire, AReplyWithoutALengthEndsWithItsConnection) {
  Random random(1);
  BufferedStream stream(std::make_unique<TrickleStream>("HTTP/1.1 200 OK\r\n\r\nto the end", random));
  const ResponseHead head = ParseResponseHead(ReadHead(stream, 1000, kNever).value(), "GET").value();
  EXPECT_FALSE(head.keep_alive);
  std::string body;
  for (BodyReader reader(stream, head.framing); !reader.finished();) body += reader.Next(kNever).value();
  EXPECT_EQ(body, "to the end");
}

TEST(Url, AnyQuerySurvivesEscaping) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Fields query = {{ArbitraryBytes(random, 20), ArbitraryBytes(random, 20)}, {"empty", ""}};
    EXPECT_EQ(ParseQuery(Target("", query).substr(1)), query) << seed;
  }
}

TEST(Url, AnUnescapedQueryIsTakenAsMeant) {
  EXPECT_EQ(ParseQuery("labelSelector=a!=b,c+in+(d)&&watch&odd=100%&x=%2g%41"),
            (Fields{{"labelSelector", "a!=b,c in (d)"}, {"watch", ""}, {"odd", "100%"}, {"x", "%2gA"}}));
}

TEST(Url, IsSplitIntoItsParts) {
  const auto parts = [](std::string_view text) {
    const Url url = ParseUrl(text).value();
    return fmt::format("{} {} {} {}", url.scheme, url.host, url.port, url.target);
  };
  EXPECT_EQ(parts("HTTPS://host"), "https host 443 ");
  EXPECT_EQ(parts("http://[::1]:8080/a?b=c#d"), "http ::1 8080 /a?b=c");
  EXPECT_EQ(parts("http://[::1]?b"), "http ::1 80 /?b");
  for (const char* bad : {"", "host:80", "ftp://host", "http://", "http://h:0", "http://h:65536", "http://a b",
                          "http://user@host", "http://::1"}) {
    EXPECT_FALSE(ParseUrl(bad).ok()) << bad;
  }
}

}  // namespace
}  // namespace skiff::net
