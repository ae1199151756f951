#include "net/http/connection.h"

#include <chrono>
#include <tuple>
#include <utility>

#include "base/recover.h"
#include "base/text.h"
#include "net/http/http2_connection.h"
#include "net/http/refusals.h"

namespace skiff::net {
namespace {

constexpr auto kMaxLinger = std::chrono::seconds(5);

// A request's share of a budget, returned when it has been read.
class BudgetShare {
 public:
  explicit BudgetShare(std::atomic<size_t>& used) : used_(used) {}
  ~BudgetShare() { used_ -= taken_; }

  // The use of the whole budget afterwards.
  size_t Take(size_t bytes) {
    taken_ += bytes;
    return used_ += bytes;
  }

 private:
  std::atomic<size_t>& used_;
  size_t taken_ = 0;
};

}  // namespace

HttpConnection::HttpConnection(HttpServerState& server, std::unique_ptr<Socket> socket)
    : server_(server), options_(server.options), socket_(*socket) {
  if (options_.tls == nullptr) {
    stream_.emplace(std::move(socket));
    return;
  }
  auto tls = std::make_unique<TlsStream>(*options_.tls, std::move(socket));
  tls_ = tls.get();
  tls_->OfferProtocols("\2h2\10http/1.1");
  stream_.emplace(std::move(tls));
}

void HttpConnection::Serve() {
  const CancellationScope scope(server_.handlers);
  std::ignore = Recovering([this]() -> Result<> {
    ServeRequests();
    return {};
  });
}

void HttpConnection::StopReading() const {
  control_.stop = true;
  control_.wake.Notify();
  if (!http2_) socket_.CloseRead();  // Over HTTP/2 the replies that are under way need the client's window updates.
}

bool HttpConnection::EvictIfIdleSince(Deadline time) {
  Deadline since = control_.idle_since;
  if (since > time || !control_.idle_since.compare_exchange_strong(since, kNever)) return false;
  StopReading();
  return true;
}

void HttpConnection::ServeRequests() {
  socket_.Pin();
  if (tls_ != nullptr && !Handshake()) return;
  if (tls_ != nullptr && tls_->protocol() == "h2") return ServeStreams();
  while (AwaitRequest()) {
    if (const Result<> read = ReadRequest(); !read.ok()) return Refuse(read.error());
    control_.idle_since = kNever;
    const int refused_before = refusals_;
    Handle();
    if (refusals_ == refused_before) refusals_ = 0;
    Rest();
  }
  if (!broken_) stream_->CloseWrite();
}

void HttpConnection::ServeStreams() {
  http2_ = true;
  const Http2Ending ending = ServeHttp2(server_, control_, socket_, *tls_);
  if (ending != Http2Ending::kBroken) stream_->CloseWrite();
  if (ending == Http2Ending::kBusy) DiscardInput();
}

// A client that was told to come back later gives up its place to a new one, and gains nothing by coming back at once.
void HttpConnection::Rest() {
  control_.idle_since = refusals_ > 0 ? Deadline::min() : After({});
  if (refusals_ > 1 && keep_alive_) SleepUntil(After(kPauseAfterRefusals));
}

bool HttpConnection::Handshake() {
  const Result<> shaken = tls_->Accept(After(options_.request_timeout));
  if (shaken.ok()) peer_ = tls_->VerifiedPeer();
  if (shaken.Is(Reason::kBadRequest)) {
    constexpr std::string_view kHint = "HTTP/1.0 400 Bad Request\r\n\r\nThis port serves HTTPS, not plain HTTP.\n";
    if (socket_.Write(kHint, After(options_.write_timeout)).ok()) DiscardInput();
  }
  return shaken.ok();
}

bool HttpConnection::AwaitRequest() {
  if (broken_ || !keep_alive_ || server_.stopping) return false;
  std::exchange(head_, {});  // Assigning would keep the memory of a large body.
  answer_ = Answer::kNone;
  if (!stream_->buffered().empty()) {
    Yield();  // A client that sends ahead would otherwise keep the loop to itself.
    return true;
  }
  stream_->Shrink();
  return stream_->Fill(After(options_.idle_timeout)).value_or(false);
}

Result<> HttpConnection::ReadRequest() {
  const Deadline deadline = After(options_.request_timeout);
  head_ = SKIFF_TRY(ParseRequestHead(SKIFF_TRY(ReadHead(*stream_, options_.max_header_bytes, deadline))));
  keep_alive_ = !head_.version_1_0 && !HeaderHasToken(head_.request.headers, "Connection", "close");
  head_.request.peer = peer_;
  if (head_.framing.kind == Framing::Kind::kLength && head_.framing.length == 0) return {};
  return ReadBody(deadline);
}

Result<> HttpConnection::ReadBody(Deadline deadline) {
  if (head_.framing.length > options_.max_body_bytes) return BodyTooLarge(options_.max_body_bytes);
  if (!head_.version_1_0 && HeaderHasToken(head_.request.headers, "Expect", "100-continue")) {
    SendAsIs("HTTP/1.1 100 Continue\r\n\r\n");
  }
  BodyReader reader(*stream_, head_.framing);
  while (!reader.finished() && head_.request.body.size() <= kMaxCopiedBodyBytes) SKIFF_TRY(ReadPiece(reader, deadline));
  Result<> rest;
  if (!reader.finished()) server_.large_bodies.Run([&] { rest = ReadLargeBody(reader, deadline); });
  return rest;
}

// Only large bodies are counted, so that small requests get through when the budget is spent.
Result<> HttpConnection::ReadLargeBody(BodyReader& reader, Deadline deadline) {
  const std::string& body = head_.request.body;
  BudgetShare share(server_.unfinished_body_bytes);
  while (!reader.finished()) {
    const size_t before = body.size();
    SKIFF_TRY(ReadPiece(reader, deadline));
    if (share.Take(body.size() - before) > options_.max_unfinished_body_bytes) return TooMuchArriving();
    Yield();
  }
  return {};
}

Result<> HttpConnection::ReadPiece(BodyReader& reader, Deadline deadline) {
  const std::string_view piece = SKIFF_TRY(reader.Next(deadline));
  if (head_.request.body.size() + piece.size() > options_.max_body_bytes) return BodyTooLarge(options_.max_body_bytes);
  head_.request.body += piece;
  return {};
}

void HttpConnection::Handle() {
  const Result<> handled = Recovering([this]() -> Result<> {
    options_.handle(*this);
    return {};
  });
  StopWatchingForHangUp();
  if (!handled.ok() && answer_ != Answer::kNone) return Abort();
  if (!handled.ok()) return Respond(RefusalFor(options_, handled.error()));
  if (answer_ == Answer::kNone) Respond(NotAnswered());
  if (answer_ == Answer::kStreaming && sends_body_ && !head_.version_1_0) SendAsIs("0\r\n\r\n");
  // What the client sent last must not make the system reset the connection, and drop what it has yet to read.
  if (answer_ == Answer::kUpgraded) {
    stream_->CloseWrite();
    DiscardInput();
  }
}

void HttpConnection::Refuse(Error error) {
  if (error.reason == Reason::kServiceUnavailable) return;  // There is nobody to tell.
  const bool late = error.reason == Reason::kTimeout;
  if (late) error = RequestTooLate();
  keep_alive_ = false;
  std::exchange(head_.request.body, {});
  Respond(RefusalFor(options_, error));
  if (broken_) return;
  stream_->CloseWrite();
  if (!late) server_.large_bodies.Run([this] { DiscardInput(); });
}

// Closing with input unread resets the connection, and a client that is still sending never sees the reply.
void HttpConnection::DiscardInput() {
  const Deadline deadline = After(kMaxLinger);
  std::string discarded(16 << 10, '\0');
  socket_.CloseWrite();
  while (After({}) < deadline && socket_.Read(discarded, deadline).value_or(0) > 0) Yield();
}

void HttpConnection::Respond(const HttpResponse& response) {
  if (AsksToComeBackLater(response.status, response.headers)) ++refusals_;
  std::string head = StartHead(Answer::kComplete, response.status, response.headers, response.body.size());
  if (StatusHasBody(response.status)) AppendHeader(head, "Content-Length", std::to_string(response.body.size()));
  head += "\r\n";
  Send(std::move(head), sends_body_ ? response.body : std::string_view());
}

void HttpConnection::BeginStream(int status, const Fields& headers) {
  std::string head = StartHead(Answer::kStreaming, status, headers, 0);
  if (StatusHasBody(status) && !head_.version_1_0) AppendHeader(head, "Transfer-Encoding", "chunked");
  SendAsIs(head += "\r\n");
}

bool HttpConnection::Write(std::string_view chunk) {
  if (answer_ != Answer::kStreaming) Fatal("wrote a chunk outside a stream");
  if (chunk.empty() || !sends_body_) return !broken_ && sends_body_;
  if (head_.version_1_0) {
    SendAsIs(chunk);
  } else {
    Send(fmt::format("{:x}\r\n", chunk.size()), chunk, "\r\n");
  }
  return !broken_;
}

void HttpConnection::Abort() { broken_ = true; }

Stream& HttpConnection::Upgrade(const Fields& headers) {
  StopWatchingForHangUp();
  std::string head = StartHead(Answer::kUpgraded, 101, headers, 0);
  if (Header(headers, "Connection").empty()) AppendHeader(head, "Connection", "Upgrade");
  SendAsIs(head += "\r\n");
  keep_alive_ = false;
  return *stream_;
}

void HttpConnection::OnHangUp(std::function<void()> notify) {
  if (answer_ == Answer::kUpgraded) return;  // The handler's own reads tell it.
  on_hang_up_ = std::move(notify);
  if (!std::exchange(watching_, true)) socket_.WhenReadable([this] { WatchForHangUp(); });
}

// The end of the input is the only sign of a hang-up. What comes before it is kept for the next request. This runs
// between fibers, since one of its own would double the stacks that a watch takes.
void HttpConnection::WatchForHangUp() {
  while (watching_ && stream_->buffered().size() < options_.max_header_bytes) {
    const Result<bool> filled = Recovering([this] { return stream_->Fill(Deadline()); });
    if (filled.Is(Reason::kTimeout)) return socket_.WhenReadable([this] { WatchForHangUp(); });
    if (!filled.value_or(false)) break;
  }
  if (watching_) {
    keep_alive_ = false;
    if (on_hang_up_) on_hang_up_();
  }
  watch_ended_.Notify();
}

void HttpConnection::StopWatchingForHangUp() {
  if (!std::exchange(watching_, false)) return;
  socket_.InterruptReads(true);
  watch_ended_.Wait();
  socket_.InterruptReads(false);
  on_hang_up_ = nullptr;
}

std::string HttpConnection::StartHead(Answer answer, int status, const Fields& headers, size_t body_bytes) {
  if (std::exchange(answer_, answer) != Answer::kNone) Fatal("answered a request twice");
  sends_body_ = StatusHasBody(status) && head_.request.method != "HEAD";
  std::string head;
  head.reserve(512 + (body_bytes <= kMaxCopiedBodyBytes ? body_bytes : 0));
  AppendStatusLine(head, status);
  AppendHeaders(head, headers);
  if (answer == Answer::kUpgraded) return head;
  if (Header(headers, "Date").empty()) AppendHeader(head, "Date", HttpDateNow());
  if (HeaderHasToken(headers, "Connection", "close")) {
    keep_alive_ = false;
  } else if (!keep_alive_ || server_.stopping) {
    AppendHeader(head, "Connection", "close");
  }
  return head;
}

void HttpConnection::Send(std::string before, std::string_view body, std::string_view after) {
  if (body.size() <= kMaxCopiedBodyBytes) {
    before.reserve(before.size() + body.size() + after.size());
    return SendAsIs(before.append(body).append(after));
  }
  SendAsIs(before);
  SendAsIs(body);
  SendAsIs(after);
}

void HttpConnection::SendAsIs(std::string_view bytes) {
  for (size_t sent = 0; sent < bytes.size() && !broken_; sent += kWriteSlice) {
    if (sent > 0) Yield();
    broken_ = !stream_->Write(bytes.substr(sent, kWriteSlice), After(options_.write_timeout)).ok();
  }
}

}  // namespace skiff::net
