#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/http/connection.h"
#include "net/http/http2_wire.h"

namespace skiff::net {

// What the streams of one HTTP/2 connection have in common.
struct Http2ConnectionState {
  HttpServerState& server;
  ConnectionControl& control;

  // Guards the rest, and the streams. Whoever holds it may use the session and the socket, on any loop: so a heavy
  // reply is encrypted where it is made, and holds up only its own connection.
  FiberMutex mutex;
  Http2Wire wire;
  size_t held_bytes = 0;
  Deadline next_expiry = kNever;  // No stream's deadline is earlier.
  std::vector<int32_t> hung_up;   // Streams whose handlers have yet to be told.
  size_t replies = 0;             // That have begun.
  int refusals = 0;               // Replies in a row that were 429 with Retry-After.
  Deadline paused_until;
  std::vector<nghttp2_nv> head;  // Kept for its memory.
};

// One request over HTTP/2, and its reply. It lasts until its handler has returned and nghttp2 has closed it.
class Http2Stream final : public Exchange {
 public:
  Http2Stream(Http2ConnectionState& connection, int32_t id);
  ~Http2Stream() override { Release(); }

  HttpRequest& request() override { return request_; }
  void Respond(const HttpResponse& response) override;
  void BeginStream(int status, const Fields& headers) override;
  bool Write(std::string_view chunk) override;
  void Abort() override { aborted_ = true; }
  void OnHangUp(std::function<void()> notify) override;
  Stream& Upgrade(const Fields& headers) override;

  // Runs the handler, on the connection's loop.
  void Handle();

  // The rest are for the connection, which holds its mutex. None of them waits.

  // False if there is no room for another request.
  bool Begin();
  // False if there are so many that the others are not worth reading.
  bool AddHeader(std::string_view name, std::string_view value);
  void EndHeaders();
  // The size of the body so far.
  size_t AddBody(std::string_view piece);
  // Whether the request, which is whole, is to be handled.
  bool EndRequest();
  void Refuse(const Error& error);
  void EndHandling();

  // As nghttp2's callbacks for a body: how much there is to send, and then those bytes.
  ssize_t OfferData(size_t room, uint32_t& flags);
  std::string_view TakeData(size_t size);

  void Reset(uint32_t error_code);
  void Close();
  // Ends what has not been done in time. Gives the next deadline.
  Deadline Expire(Deadline now);
  // Refuses a request that is still arriving, or else tells its handler that the server stops.
  void Stop();
  // Only on the connection's loop.
  void NotifyHangUp();

  bool disposable() const { return closed_ && !handling_; }

 private:
  enum class Answer { kNone, kComplete, kStreaming };
  using Lock = std::unique_lock<FiberMutex>;

  bool arriving() const { return !whole_ && answer_ == Answer::kNone && !gone_; }
  void SubmitHead(Answer answer, int status, const Fields& headers, std::optional<size_t> length);
  bool Send(Lock& lock, std::string_view bytes, bool last);
  void SendSlice(Lock& lock);
  bool Pump();
  void KeepUnsent();
  void HangUp();
  void Abandon();
  void SetDeadline(std::chrono::milliseconds from_now);
  bool Hold(size_t bytes);
  void Release();

  Http2ConnectionState& connection_;
  const HttpServerOptions& options_;
  const int32_t id_;
  Deadline deadline_ = kNever;
  size_t held_bytes_ = 0;
  bool handling_ = false;
  bool closed_ = false;
  std::atomic<bool> gone_ = false;  // Nothing more can be sent.

  HttpRequest request_;
  size_t header_bytes_ = 0;
  size_t body_bytes_ = 0;
  bool headers_ended_ = false;
  bool whole_ = false;

  Answer answer_ = Answer::kNone;
  bool sends_body_ = true;
  bool aborted_ = false;
  std::string_view unsent_;  // Of the waiting handler's bytes, or of kept_.
  std::string kept_;
  bool unsent_is_last_ = false;
  bool sent_from_background_ = false;
  bool reply_ended_ = false;
  Signal sendable_;

  std::atomic<bool> hung_up_ = false;
  std::function<void()> on_hang_up_;  // Only the connection's loop touches it.
  std::unique_ptr<Stream> upgraded_;
};

}  // namespace skiff::net
