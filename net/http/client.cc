#include "net/http/client.h"
#include "net/address.h"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "base/text.h"
#include "net/buffered_stream.h"
#include "net/http/url.h"
#include "net/http/wire.h"
#include "net/socket.h"
#include "net/tls/stream.h"

namespace skiff::net {
namespace {

constexpr size_t kMaxReplyHeadBytes = 1 << 20;

struct ClientConnection {
  ClientConnection(const Socket& socket, std::unique_ptr<Stream> stream) : socket(socket), stream(std::move(stream)) {}

  const Socket& socket;  // Owned through the stream.
  BufferedStream stream;

  // A server says nothing between replies, unless it is closing.
  bool Quiet() const {
    pollfd watched{socket.descriptor(), POLLIN, 0};
    return poll(&watched, 1, 0) == 0;
  }
};

Result<std::string> SerializeRequest(const HttpRequest& request, const HttpClientOptions& options) {
  const std::string_view target = request.target.empty() ? std::string_view("/") : request.target;
  const std::string_view method = request.method.empty() ? std::string_view("GET") : request.method;
  for (const std::string_view word : {method, target}) {
    if (std::any_of(word.begin(), word.end(), [](unsigned char c) { return c <= ' '; })) {
      return Fail(Reason::kBadRequest, "\"{}\" has a space or a control character", Printable(word));
    }
  }
  std::string bytes;
  bytes.reserve(512 + request.body.size());
  bytes.append(method).append(" ").append(target).append(" HTTP/1.1\r\n");
  for (const auto& [name, value] : options.headers) {
    if (Header(request.headers, name).empty()) AppendHeader(bytes, name, value);
  }
  AppendHeaders(bytes, request.headers);
  if (!request.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    AppendHeader(bytes, "Content-Length", std::to_string(request.body.size()));
  }
  bytes.append("\r\n").append(request.body);
  return bytes;
}

Result<ResponseHead> ReadFinalHead(BufferedStream& stream, std::string_view method, Deadline deadline) {
  while (After({}) < deadline) {
    ResponseHead head = SKIFF_TRY(ParseResponseHead(SKIFF_TRY(ReadHead(stream, kMaxReplyHeadBytes, deadline)), method));
    if (head.status >= 200 || head.status == 101) return head;
  }
  return Fail(Reason::kTimeout, "timed out");
}

Result<ResponseHead> RoundTrip(BufferedStream& stream, std::string_view bytes, std::string_view method,
                               Deadline deadline) {
  const Result<> written = stream.Write(bytes, deadline);
  if (written.Is(Reason::kTimeout)) return written.error();
  // A server that refuses a request may answer and close before it has read it all.
  Result<ResponseHead> head = ReadFinalHead(stream, method, deadline);
  if (head.ok() && !written.ok()) head->keep_alive = false;
  return head;
}

// The parser blames the sender, which here is the server.
Error BlameServer(Error error) {
  if (error.reason == Reason::kBadRequest) return {Reason::kServiceUnavailable, std::move(error.message)};
  return error;
}

// A byte at a time, since what follows the head belongs to the tunnel.
Result<ResponseHead> ReadTunnelHead(Stream& proxy, Deadline deadline) {
  std::string head;
  while (!head.ends_with("\r\n\r\n") && head.size() < kMaxReplyHeadBytes)
    head += SKIFF_TRY(ReadExactly(proxy, 1, deadline));
  return ParseResponseHead(head, "HEAD");
}

Result<std::unique_ptr<Socket>> OpenTunnel(const HttpClientOptions& options, const HttpProxy& proxy,
                                           Deadline deadline) {
  std::unique_ptr<Socket> socket = SKIFF_TRY(ConnectTcpSocket(proxy.host, proxy.port, deadline, options.dial));
  const std::string server = HostAndPort(options.host, options.port);
  std::string request = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", server);
  if (!proxy.credentials.empty())
    AppendHeader(request, "Proxy-Authorization", "Basic " + EncodeBase64(proxy.credentials));
  SKIFF_TRY(socket->Write(request + "\r\n", deadline));
  const ResponseHead head = SKIFF_TRY(ReadTunnelHead(*socket, deadline));
  if (head.status / 100 == 2) return socket;
  return Fail(Reason::kServiceUnavailable, "it answered {} to CONNECT {}", head.status, server);
}

Result<std::unique_ptr<Socket>> DialServer(const HttpClientOptions& options, Deadline deadline) {
  if (!options.unix_socket.empty()) return ConnectUnixSocket(options.unix_socket, deadline, options.dial);
  if (!options.proxy) return ConnectTcpSocket(options.host, options.port, deadline, options.dial);
  Result<std::unique_ptr<Socket>> tunnel = OpenTunnel(options, *options.proxy, deadline);
  if (tunnel.ok()) return tunnel;
  return Within("the proxy " + HostAndPort(options.proxy->host, options.proxy->port), BlameServer(tunnel.error()));
}

}  // namespace

class HttpClient::Pool {
 public:
  explicit Pool(HttpClientOptions given) : options(WithHost(std::move(given))) {}

  std::unique_ptr<ClientConnection> TakeIdle() {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) {
      std::unique_ptr<ClientConnection> connection = std::move(idle_.back());
      idle_.pop_back();
      if (connection->Quiet()) return connection;
    }
    return nullptr;
  }

  void Keep(std::unique_ptr<ClientConnection> connection) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() < options.max_idle_connections) idle_.push_back(std::move(connection));
  }

  Result<std::unique_ptr<ClientConnection>> Connect(Deadline deadline) const {
    std::unique_ptr<Socket> socket = SKIFF_TRY(DialServer(options, deadline));
    const Socket& raw = *socket;
    if (options.tls == nullptr) return std::make_unique<ClientConnection>(raw, std::move(socket));
    auto tls = std::make_unique<TlsStream>(*options.tls, std::move(socket));
    SKIFF_TRY(tls->Connect(options.server_name.empty() ? options.host : options.server_name, deadline));
    return std::make_unique<ClientConnection>(raw, std::move(tls));
  }

  const HttpClientOptions options;

 private:
  static HttpClientOptions WithHost(HttpClientOptions options) {
    if (Header(options.headers, "Host").empty()) {
      options.headers.emplace(options.headers.begin(), "Host", HostAndPort(options.host, options.port));
    }
    return options;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<ClientConnection>> idle_;
};

namespace {

class PooledReply final : public HttpReply {
 public:
  PooledReply(std::shared_ptr<HttpClient::Pool> pool, std::unique_ptr<ClientConnection> connection, ResponseHead head)
      : pool_(std::move(pool)),
        connection_(std::move(connection)),
        head_(std::move(head)),
        body_(connection_->stream, head_.framing) {}

  ~PooledReply() override {
    if (head_.keep_alive && body_.finished() && !cancelled_ && connection_->stream.buffered().empty()) {
      pool_->Keep(std::move(connection_));
    }
  }

  int status() const override { return head_.status; }
  const Fields& headers() const override { return head_.headers; }
  Stream& upgraded() override { return connection_->stream; }

  Result<std::string_view> Read(Deadline deadline) override {
    Result<std::string_view> piece = body_.Next(deadline);
    if (cancelled_) return Fail(Reason::kServiceUnavailable, "the request was cancelled");
    if (!piece.ok()) return BlameServer(piece.error());
    return piece;
  }

  Result<std::optional<std::string_view>> ReadLine(Deadline deadline) override {
    if (std::exchange(line_delivered_, false)) line_.clear();
    while (true) {
      if (unsplit_.empty()) unsplit_ = SKIFF_TRY(Read(deadline));
      if (unsplit_.empty() && line_.empty()) return std::nullopt;
      const auto [start, rest] = Cut(unsplit_, '\n');
      const bool complete = unsplit_.empty() || start.size() < unsplit_.size();
      unsplit_ = rest;
      if (complete && line_.empty()) return start;
      SKIFF_TRY(AppendWithinLimit(line_, start));
      line_delivered_ = complete;
      if (complete) return std::string_view(line_);
    }
  }

  Result<std::string> ReadAll(Deadline deadline) override {
    std::string body;
    body.reserve(std::min<uint64_t>({head_.framing.length, pool_->options.max_body_bytes, 64 << 20}));
    while (!body_.finished()) SKIFF_TRY(AppendWithinLimit(body, SKIFF_TRY(Read(deadline))));
    return body;
  }

  void Cancel() override {
    cancelled_ = true;
    connection_->stream.Shutdown();
  }

 private:
  Result<> AppendWithinLimit(std::string& text, std::string_view piece) const {
    const size_t limit = pool_->options.max_body_bytes;
    if (text.size() + piece.size() > limit) return Fail(Reason::kInternalError, "the reply exceeds {} bytes", limit);
    text += piece;
    return {};
  }

  const std::shared_ptr<HttpClient::Pool> pool_;
  std::unique_ptr<ClientConnection> connection_;
  const ResponseHead head_;
  BodyReader body_;
  std::atomic<bool> cancelled_ = false;

  std::string_view unsplit_;  // The rest of the last piece.
  std::string line_;          // A line that spans pieces.
  bool line_delivered_ = false;
};

}  // namespace

HttpClient::HttpClient(HttpClientOptions options) : pool_(std::make_shared<Pool>(std::move(options))) {}

Result<HttpResponse> HttpClient::Send(const HttpRequest& request, Deadline deadline) const {
  const std::unique_ptr<HttpReply> reply = SKIFF_TRY(Open(request, deadline));
  std::string body = SKIFF_TRY(reply->ReadAll(deadline));
  return HttpResponse{reply->status(), reply->headers(), std::move(body)};
}

Result<std::unique_ptr<HttpReply>> HttpClient::Open(const HttpRequest& request, Deadline deadline) const {
  const std::string bytes = SKIFF_TRY(SerializeRequest(request, pool_->options));
  std::unique_ptr<ClientConnection> connection = pool_->TakeIdle();
  // The server may close a kept connection just as it is reused. Only a read is safe to send again.
  bool may_retry = connection && (bytes.starts_with("GET ") || bytes.starts_with("HEAD "));
  while (true) {
    if (connection == nullptr) connection = SKIFF_TRY(pool_->Connect(deadline));
    Result<ResponseHead> head = RoundTrip(connection->stream, bytes, request.method, deadline);
    if (head.ok()) return std::make_unique<PooledReply>(pool_, std::move(connection), std::move(*head));
    if (!head.Is(Reason::kServiceUnavailable) || !std::exchange(may_retry, false)) return BlameServer(head.error());
    connection = nullptr;
  }
}

}  // namespace skiff::net
