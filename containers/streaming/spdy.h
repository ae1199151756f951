#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/fiber.h"
#include "net/http/server.h"
#include "net/stream.h"

namespace skiff::containers {

bool AsksForSpdy(const net::HttpRequest& request);
net::Stream& UpgradeToSpdy(net::Exchange& exchange, const std::string& protocol);

// A session's header blocks, which share one zlib stream in each direction.
class SpdyHeaderCodec {
 public:
  SpdyHeaderCodec();
  ~SpdyHeaderCodec();

  std::string Compress(const net::Fields& headers);
  Result<net::Fields> Decompress(std::string_view block);

 private:
  struct Streams;
  const std::unique_ptr<Streams> streams_;
};

// The server's side of SPDY/3.1 as Kubernetes' clients speak it, which is without flow control. There may be one
// reader and many writers.
class SpdySession {
 public:
  struct Event {
    enum class Kind { kOpened, kData, kReset };
    Kind kind = Kind::kData;
    uint32_t stream = 0;
    bool last = false;    // The client will send no more on this stream.
    net::Fields headers;  // Of kOpened, which has been accepted.
    std::string data;
  };

  explicit SpdySession(net::Stream& stream) : stream_(stream) {}

  // Answers pings on the way. The end of the session is an error.
  Result<Event> Next(Deadline deadline = kNever);
  Result<> Send(uint32_t stream, std::string_view data, bool last = false);

 private:
  Result<> SendFrame(uint32_t first_word, bool last, std::string_view payload);

  net::Stream& stream_;
  SpdyHeaderCodec headers_;
  FiberMutex writing_;
};

}  // namespace skiff::containers
