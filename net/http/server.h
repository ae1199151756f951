#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/fiber.h"
#include "base/result.h"
#include "net/http/message.h"

namespace skiff::net {

class Listener;
class Stream;
class TlsContext;

// One request and the means to answer it, once: by Respond, BeginStream or Upgrade.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual HttpRequest& request() = 0;
  virtual void Respond(const HttpResponse& response) = 0;

  // Starts a chunked reply, which ends when the handler returns.
  virtual void BeginStream(int status, const Fields& headers) = 0;
  // Waits until the socket has taken the chunk. False if the client is gone, or has stalled for too long.
  virtual bool Write(std::string_view chunk) = 0;
  // Has the reply end without its last chunk, so that the client sees a failure.
  virtual void Abort() {}
  // Has `notify` called once, on this fiber's loop, if the client hangs up or the server stops before the handler
  // returns. It must not wait.
  virtual void OnHangUp(std::function<void()> notify) = 0;

  // Answers 101 and lends the connection to the handler. No request over HTTP/2 can ask for that.
  virtual Stream& Upgrade(const Fields& headers) = 0;
};

struct HttpServerOptions {
  std::string address = "127.0.0.1";
  int port = 0;
  std::string unix_socket;                // If set, the server listens here instead.
  std::shared_ptr<const TlsContext> tls;  // Null for plain HTTP.
  size_t max_header_bytes = 64 << 10;
  size_t max_body_bytes = 3 << 20;
  size_t max_unfinished_body_bytes = 256 << 20;                          // Of all the bodies that are still arriving.
  size_t max_connections = 10000;                                        // Lowered by ConnectionsThatFit.
  std::chrono::milliseconds request_timeout = std::chrono::seconds(30);  // For a handshake, a head or a body.
  std::chrono::milliseconds write_timeout = std::chrono::seconds(30);    // For a client that takes no bytes.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(5);      // Between requests.
  // Runs on a fiber of the connection's loop, and may wait. What it throws fails only its request.
  std::function<void(Exchange&)> handle;
  // The reply to a request that is malformed or past a limit. Plain text if unset.
  std::function<HttpResponse(const Error&)> refuse;
  // A full server makes room for a new connection by closing one that has had no request to answer for this long.
  std::chrono::milliseconds evictable_after = std::chrono::seconds(1);
  // Of one HTTP/2 connection: the requests that are open at once, and the memory of those that are still arriving and
  // of short replies that wait to be read.
  size_t max_streams = 1000;
  size_t max_bytes_held_by_connection = 64 << 20;
};

// So many, or as many as this process's limits on open files and on memory leave room for.
size_t ConnectionsThatFit(size_t wanted);

// HTTP/1.1, with a fiber for each connection; and over TLS also HTTP/2, with one more for each request.
class HttpServer {
 public:
  // Spreads connections over the loops, which must outlive the server. The error names a port that is in use.
  static Result<std::unique_ptr<HttpServer>> Start(HttpServerOptions options, std::vector<Loop*> loops);
  // On a listener that was opened earlier, to learn its port. The options' address is not used.
  static std::unique_ptr<HttpServer> StartOn(std::unique_ptr<Listener> listener, HttpServerOptions options,
                                             std::vector<Loop*> loops);
  // Stops accepting, ends open streams cleanly, cancels the handlers that take long, and waits for them.
  virtual ~HttpServer() = default;

  virtual int port() const = 0;
  virtual size_t connections() const = 0;
};

}  // namespace skiff::net
