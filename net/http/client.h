#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/fiber.h"
#include "base/result.h"
#include "net/http/message.h"
#include "net/stream.h"

namespace skiff::net {

class TlsContext;

// One that opens tunnels with CONNECT.
struct HttpProxy {
  std::string host;
  int port = 0;
  std::string credentials;  // "USER:PASSWORD", if it wants any.
};

struct HttpClientOptions {
  std::string host = "localhost";
  int port = 80;
  std::string unix_socket;                // If set, connections go here instead.
  std::shared_ptr<const TlsContext> tls;  // Null for plain HTTP.
  std::string server_name;                // What the server's certificate must name, if not `host`.
  Fields headers;                         // Sent with each request that has no header of the same name.
  size_t max_body_bytes = 1 << 30;        // Bounds Send, ReadAll and ReadLine.
  size_t max_idle_connections = 64;
  DialOptions dial;
  std::optional<HttpProxy> proxy;
};

// A reply whose body is still to be read, by one reader at a time. It may outlive its client.
class HttpReply {
 public:
  // Keeps the connection for another request if the body was read to its end.
  virtual ~HttpReply() = default;

  virtual int status() const = 0;
  virtual const Fields& headers() const = 0;

  // The next piece of the body, valid until the next read. Empty at the end; a body cut short is an error.
  // After kTimeout, reading may go on.
  virtual Result<std::string_view> Read(Deadline deadline = kNever) = 0;
  // The same for the next line, without its line feed. Nothing at the end. Not to be mixed with other reads.
  virtual Result<std::optional<std::string_view>> ReadLine(Deadline deadline = kNever) = 0;
  virtual Result<std::string> ReadAll(Deadline deadline = kNever) = 0;
  // Makes a waiting read fail, and all later ones. Thread-safe.
  virtual void Cancel() = 0;

  // The connection itself, for use after status 101.
  virtual Stream& upgraded() = 0;
};

// HTTP/1.1 to one server, over connections that are kept for reuse. Thread-safe, from fibers and threads alike.
//
// Of a request, it reads `method`, `target` (see Target in url.h), `headers` and `body`; it sets Content-Length
// itself, and Host if there is none. Any status is a success. A missed deadline is kTimeout, and a server that
// cannot be reached is kServiceUnavailable.
class HttpClient {
 public:
  explicit HttpClient(HttpClientOptions options);

  Result<HttpResponse> Send(const HttpRequest& request, Deadline deadline) const;
  // Returns once the reply's headers have come.
  Result<std::unique_ptr<HttpReply>> Open(const HttpRequest& request, Deadline deadline) const;

  class Pool;

 private:
  std::shared_ptr<Pool> pool_;
};

}  // namespace skiff::net
