#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/fiber.h"
#include "net/http/client.h"
#include "net/http/server.h"
#include "net/stream.h"
#include "net/tls/certificates.h"
#include "net/tls/context.h"

namespace skiff::net {

// Bounds a wait that is expected to end, generously enough for a busy machine.
inline Deadline Eventually() { return After(std::chrono::seconds(60)); }

struct TestCredentials {
  KeyPair authority = CreateAuthority("test authority").value();
  KeyPair server = IssueServerCertificate(authority, {"localhost", "127.0.0.1"}).value();
  std::shared_ptr<const TlsContext> serving =
      TlsContext::ForServer(server.certificate, server.key, authority.certificate).value();
  std::shared_ptr<const TlsContext> trusting = TlsContext::ForClient(authority.certificate).value();

  static const TestCredentials& Get() {
    static const TestCredentials kCredentials;
    return kCredentials;
  }
};

// A server on a loop of its own, and ways to reach it.
class Served {
 public:
  explicit Served(HttpServerOptions options)
      : tls_(options.tls != nullptr), server(HttpServer::Start(std::move(options), {&loop_}).value()) {}

  HttpClientOptions ClientOptions() const {
    return {.host = "127.0.0.1", .port = server->port(), .tls = tls_ ? TestCredentials::Get().trusting : nullptr};
  }
  HttpClient Client() const { return HttpClient(ClientOptions()); }

  // A connection without TLS on which these bytes have been sent.
  std::unique_ptr<Stream> SendRaw(std::string_view bytes) const {
    std::unique_ptr<Stream> stream = ConnectTcp("127.0.0.1", server->port(), Eventually()).value();
    stream->Write(bytes, Eventually()).value();
    return stream;
  }

 private:
  Loop loop_;
  const bool tls_;

 public:
  std::unique_ptr<HttpServer> server;
};

// Until the peer closes or resets the connection.
inline std::string ReadToEnd(Stream& stream) {
  std::string all;
  char buffer[4096];
  while (const size_t count = stream.Read(buffer, Eventually()).value_or(0)) all.append(buffer, count);
  return all;
}

inline void EchoBody(Exchange& exchange) { exchange.Respond({.body = exchange.request().body}); }

}  // namespace skiff::net
