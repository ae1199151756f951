#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/background_loop.h"
#include "base/cancellation.h"
#include "net/buffered_stream.h"
#include "net/http/server.h"
#include "net/http/wire.h"
#include "net/socket.h"
#include "net/tls/stream.h"

namespace skiff::net {

// A body up to this size is copied: next to its header, to leave in one write, or to let its handler go.
inline constexpr size_t kMaxCopiedBodyBytes = 64 << 10;
// The write timeout applies to each slice, so a slow client may take a large reply as long as it makes progress.
inline constexpr size_t kWriteSlice = 256 << 10;

// What the connections of one server have in common.
struct HttpServerState {
  HttpServerOptions options;
  std::atomic<bool> stopping = false;
  std::atomic<size_t> unfinished_body_bytes = 0;
  Cancellation handlers;
  BackgroundLoop large_bodies;  // Decrypting one takes as long as a hundred ordinary requests.
};

// What passes between a connection and its server, on whichever threads.
struct ConnectionControl {
  std::atomic<Deadline> idle_since = After({});
  std::atomic<bool> stop = false;
  Signal wake;  // Of an HTTP/2 connection's own fiber.
};

// The server's side of one connection, and over HTTP/1.1 of each request on it in turn.
class HttpConnection final : public Exchange {
 public:
  HttpConnection(HttpServerState& server, std::unique_ptr<Socket> socket);

  // Runs until the connection ends. Call it on the fiber that will destroy this.
  void Serve();
  // Makes Serve return once the running handlers have. Thread-safe.
  void StopReading() const;
  // The same, and fails the handler's writes too.
  void Sever() { socket_.Shutdown(); }
  // Since when it has had no whole request to answer; kNever while it has one. Thread-safe, as is the next.
  Deadline idle_since() const { return control_.idle_since; }
  // Whether it had been idle for so long, and is now closing.
  bool EvictIfIdleSince(Deadline time);

  HttpRequest& request() override { return head_.request; }
  void Respond(const HttpResponse& response) override;
  void BeginStream(int status, const Fields& headers) override;
  bool Write(std::string_view chunk) override;
  void Abort() override;
  void OnHangUp(std::function<void()> notify) override;
  Stream& Upgrade(const Fields& headers) override;

 private:
  enum class Answer { kNone, kComplete, kStreaming, kUpgraded };

  void ServeRequests();
  void ServeStreams();
  void Rest();
  bool Handshake();
  bool AwaitRequest();
  Result<> ReadRequest();
  Result<> ReadBody(Deadline deadline);
  Result<> ReadLargeBody(BodyReader& reader, Deadline deadline);
  Result<> ReadPiece(BodyReader& reader, Deadline deadline);
  void Handle();
  void Refuse(Error error);
  void DiscardInput();

  void WatchForHangUp();
  void StopWatchingForHangUp();

  std::string StartHead(Answer answer, int status, const Fields& headers, size_t body_bytes);
  void Send(std::string before, std::string_view body = {}, std::string_view after = {});
  void SendAsIs(std::string_view bytes);

  HttpServerState& server_;
  const HttpServerOptions& options_;
  Socket& socket_;
  TlsStream* tls_ = nullptr;  // Like the socket, it is owned through stream_.
  std::optional<BufferedStream> stream_;
  std::optional<PeerIdentity> peer_;
  bool broken_ = false;
  int refusals_ = 0;  // Replies in a row that were 429 with Retry-After.
  std::atomic<bool> http2_ = false;
  mutable ConnectionControl control_;

  // Of the current request.
  RequestHead head_;
  Answer answer_ = Answer::kNone;
  std::atomic<bool> keep_alive_ = true;  // A hang-up may come while a background loop writes.
  bool sends_body_ = true;
  std::function<void()> on_hang_up_;
  bool watching_ = false;
  Signal watch_ended_;
};

}  // namespace skiff::net
