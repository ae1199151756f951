#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "net/http/client.h"

namespace skiff::bench {

class Http2ClientConnection;

// One request, and its reply as it arrives. It must not outlive its client.
class Http2Call {
 public:
  Http2Call(Http2ClientConnection& connection, std::string body);
  Http2Call(const Http2Call&) = delete;
  // Resets the stream, unless the reply has ended.
  ~Http2Call();

  Result<int> AwaitStatus(Deadline deadline);
  // What has arrived of the body since the last read, valid until the next. Empty at the end.
  Result<std::string_view> Read(Deadline deadline);

 private:
  friend class Http2ClientConnection;

  Result<> AwaitNews(Deadline deadline);

  Http2ClientConnection& connection_;
  const std::string body_;
  size_t body_sent_ = 0;
  int32_t id_ = 0;
  int status_ = 0;
  std::string arrived_;
  std::string read_;
  bool ended_ = false;
  bool closed_ = false;
  Signal news_;
};

// HTTP/2 as Go's client speaks it: all requests share one connection, until that has as many streams as the server
// allows. All calls are made on one loop.
class Http2Client {
 public:
  explicit Http2Client(net::HttpClientOptions options);
  ~Http2Client();

  Result<std::unique_ptr<Http2Call>> Open(net::HttpRequest request, Deadline deadline);
  // Fails the open calls, and all later ones.
  void Shutdown();

 private:
  const net::HttpClientOptions options_;
  FiberMutex dialing_;
  std::vector<std::unique_ptr<Http2ClientConnection>> connections_;
  bool shut_down_ = false;
};

}  // namespace skiff::bench
