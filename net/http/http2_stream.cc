#include "net/http/http2_stream.h"

#include <algorithm>
#include <forward_list>
#include <tuple>
#include <utility>

#include "base/recover.h"
#include "base/text.h"
#include "net/http/refusals.h"

namespace skiff::net {
namespace {

// About what a stream takes before it holds anything, here and in nghttp2.
constexpr size_t kStreamOverheadBytes = 1 << 10;
// So much of what a connection holds is not counted in the server's budget, so that small requests get through when
// that is spent.
constexpr size_t kUncountedBytes = 128 << 10;

size_t CountedPart(size_t held) { return held - std::min(held, kUncountedBytes); }

// HTTP/2 forbids these, or only the sender of the body can state them truly.
bool IsAboutTheConnection(std::string_view name) {
  constexpr std::string_view kNames[] = {"Connection",       "Content-Length",    "Keep-Alive",
                                         "Proxy-Connection", "Transfer-Encoding", "Upgrade"};
  return std::ranges::any_of(kNames, [name](std::string_view known) { return EqualIgnoringCase(name, known); });
}

ssize_t OfferStreamData(nghttp2_session* session, int32_t id, uint8_t* /*buffer*/, size_t room, uint32_t* flags,
                        nghttp2_data_source* /*source*/, void* /*connection*/) {
  return static_cast<Http2Stream*>(nghttp2_session_get_stream_user_data(session, id))->OfferData(room, *flags);
}

}  // namespace

Http2Stream::Http2Stream(Http2ConnectionState& connection, int32_t id)
    : connection_(connection), options_(connection.server.options), id_(id) {}

bool Http2Stream::Begin() {
  request_.headers.reserve(8);
  SetDeadline(options_.request_timeout);
  return Hold(kStreamOverheadBytes);
}

bool Http2Stream::AddHeader(std::string_view name, std::string_view value) {
  const size_t size = name.size() + value.size() + std::string_view(": \r\n").size();
  header_bytes_ += size;
  if (!arriving() || headers_ended_) return header_bytes_ <= 2 * options_.max_header_bytes;  // Trailers are dropped.
  if (header_bytes_ > options_.max_header_bytes) {
    Refuse(HeadersTooLarge(options_.max_header_bytes));
  } else if (request_.headers.size() == kMaxHeaders) {
    Refuse(TooManyHeaders(kMaxHeaders));
  } else if (!Hold(size + sizeof(Fields::value_type))) {
    Refuse(TooMuchArriving());
  } else if (name == ":method") {
    request_.method = value;
  } else if (name == ":path") {
    request_.target = value;
  } else if (name != ":scheme") {
    request_.headers.emplace_back(name == ":authority" ? "host" : name, Trim(value));
  }
  return true;
}

void Http2Stream::EndHeaders() {
  if (std::exchange(headers_ended_, true) || !arriving()) return;
  const size_t length = ParseInteger<size_t>(Header(request_.headers, "Content-Length")).value_or(0);
  if (length > options_.max_body_bytes) return Refuse(BodyTooLarge(options_.max_body_bytes));
  if (HeaderHasToken(request_.headers, "Expect", "100-continue")) {
    const nghttp2_nv status = Http2Header(":status", "100");
    nghttp2_submit_headers(connection_.wire.session(), NGHTTP2_FLAG_NONE, id_, nullptr, &status, 1, nullptr);
  }
}

// What follows a refusal is read and dropped, since some clients see no reply until they have sent everything.
size_t Http2Stream::AddBody(std::string_view piece) {
  body_bytes_ += piece.size();
  if (!arriving()) return body_bytes_;
  if (body_bytes_ > options_.max_body_bytes) {
    Refuse(BodyTooLarge(options_.max_body_bytes));
  } else if (!Hold(piece.size())) {
    Refuse(TooMuchArriving());
  } else {
    request_.body += piece;
  }
  return body_bytes_;
}

bool Http2Stream::EndRequest() {
  handling_ = arriving();
  whole_ = true;
  if (!handling_) return false;
  deadline_ = kNever;
  Release();
  return true;
}

void Http2Stream::Refuse(const Error& error) {
  HttpResponse response = RefusalFor(options_, error);
  SubmitHead(Answer::kComplete, response.status, response.headers, response.body.size());
  std::exchange(request_, {});
  handling_ = false;
  kept_ = std::move(response.body);
  unsent_ = kept_;
  unsent_is_last_ = true;
  Release();
  std::ignore = Hold(kStreamOverheadBytes + kept_.size());  // Past the limit, it is the next stream that is not begun.
  SetDeadline(options_.write_timeout);
}

void Http2Stream::Handle() {
  if (gone_) return;
  const Result<> handled = Recovering([this]() -> Result<> {
    DecodeTarget(request_);
    options_.handle(*this);
    return {};
  });
  on_hang_up_ = nullptr;
  if (!handled.ok() && answer_ != Answer::kNone) Abort();
  if (answer_ == Answer::kNone && !aborted_)
    Respond(handled.ok() ? NotAnswered() : RefusalFor(options_, handled.error()));
}

void Http2Stream::EndHandling() {
  std::exchange(request_, {});
  if (!gone_ && !reply_ended_) {
    if (aborted_) Reset(NGHTTP2_INTERNAL_ERROR);
    sent_from_background_ = false;
    unsent_is_last_ = !aborted_;
    nghttp2_session_resume_data(connection_.wire.session(), id_);
    SetDeadline(options_.write_timeout);
    connection_.control.wake.Notify();
  }
  handling_ = false;
}

void Http2Stream::Respond(const HttpResponse& response) {
  Lock lock(connection_.mutex);
  SubmitHead(Answer::kComplete, response.status, response.headers, response.body.size());
  Send(lock, sends_body_ ? response.body : std::string_view(), /*last=*/true);
}

void Http2Stream::BeginStream(int status, const Fields& headers) {
  Lock lock(connection_.mutex);
  SubmitHead(Answer::kStreaming, status, headers, std::nullopt);
  // By default nghttp2 would give all of a scarce window to the oldest stream.
  const nghttp2_extpri in_turns{.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
  if (!gone_) nghttp2_session_change_extpri_stream_priority(connection_.wire.session(), id_, &in_turns, 1);
  Send(lock, {}, /*last=*/false);
}

bool Http2Stream::Write(std::string_view chunk) {
  if (answer_ != Answer::kStreaming) Fatal("wrote a chunk outside a stream");
  if (!sends_body_ || aborted_) return false;
  Lock lock(connection_.mutex);
  return Send(lock, chunk, /*last=*/false);
}

void Http2Stream::OnHangUp(std::function<void()> notify) {
  on_hang_up_ = std::move(notify);
  if (hung_up_) NotifyHangUp();
}

Stream& Http2Stream::Upgrade(const Fields& /*headers*/) {
  const Lock lock(connection_.mutex);
  answer_ = Answer::kComplete;
  Reset(NGHTTP2_HTTP_1_1_REQUIRED);
  upgraded_ = std::make_unique<Socket>(-1);  // Whatever is done with it fails.
  return *upgraded_;
}

void Http2Stream::SubmitHead(Answer answer, int status, const Fields& headers, std::optional<size_t> length) {
  if (std::exchange(answer_, answer) != Answer::kNone) Fatal("answered a request twice");
  sends_body_ = StatusHasBody(status) && request_.method != "HEAD" && length != 0;
  if (gone_) return;
  ++connection_.replies;
  connection_.refusals = AsksToComeBackLater(status, headers) ? connection_.refusals + 1 : 0;
  if (connection_.refusals > 1) connection_.paused_until = After(kPauseAfterRefusals);

  std::forward_list<std::string> escaped;
  const auto printable = [&escaped](std::string_view text) {
    return HasControlCharacter(text) ? std::string_view(escaped.emplace_front(Printable(text))) : text;
  };
  const std::string status_text = std::to_string(status);
  const std::string length_text = std::to_string(length.value_or(0));
  std::vector<nghttp2_nv>& head = connection_.head;
  head.assign({Http2Header(":status", status_text)});
  for (const auto& [name, value] : headers) {
    if (!IsAboutTheConnection(name)) head.push_back(Http2Header(printable(name), Trim(printable(value))));
  }
  if (Header(headers, "Date").empty()) head.push_back(Http2Header("date", HttpDateNow()));
  if (length && StatusHasBody(status)) head.push_back(Http2Header("content-length", length_text));

  const nghttp2_data_provider body{.read_callback = OfferStreamData};
  reply_ended_ = !sends_body_;
  if (nghttp2_submit_response(connection_.wire.session(), id_, head.data(), head.size(),
                              sends_body_ ? &body : nullptr) != 0) {
    Reset(NGHTTP2_INTERNAL_ERROR);
  }
}

// Whether the client is still there.
bool Http2Stream::Send(Lock& lock, std::string_view bytes, bool last) {
  sent_from_background_ = BackgroundLoop::IsCurrent();
  while (!gone_) {
    unsent_ = bytes.substr(0, kWriteSlice);
    bytes.remove_prefix(unsent_.size());
    unsent_is_last_ = last && bytes.empty();
    SendSlice(lock);
    if (bytes.empty()) break;
  }
  return !gone_ && !connection_.wire.broken();
}

// The bytes go from the handler's own memory as the client makes room for them, so they are not copied to wait.
void Http2Stream::SendSlice(Lock& lock) {
  deadline_ = kNever;
  while (true) {
    nghttp2_session_resume_data(connection_.wire.session(), id_);
    const bool more = Pump();
    if (unsent_.empty() && !more) break;
    if (!more && unsent_is_last_ && unsent_.size() <= kMaxCopiedBodyBytes) return KeepUnsent();
    if (deadline_ == kNever) SetDeadline(options_.write_timeout);
    lock.unlock();
    if (more) {
      Yield();
    } else {
      sendable_.Wait();
    }
    lock.lock();
    if (unsent_.empty()) break;
  }
  deadline_ = kNever;
}

// On the connection's loop the write is left to its fiber, which runs after the other streams that are ready.
bool Http2Stream::Pump() {
  Http2Wire& wire = connection_.wire;
  const bool more = wire.Gather();
  if (more || sent_from_background_) wire.Flush(options_.write_timeout);
  if (!sent_from_background_ || wire.broken() || (more && unsent_.empty())) connection_.control.wake.Notify();
  return more;
}

// As a socket's buffer would, this lets the handler of a short reply go. Otherwise a client with no credentials could
// hold a fiber with each refusal that it does not read.
void Http2Stream::KeepUnsent() {
  const std::string_view unsent = std::exchange(unsent_, {});
  unsent_is_last_ = false;
  if (!Hold(kStreamOverheadBytes + unsent.size())) return Reset(NGHTTP2_ENHANCE_YOUR_CALM);
  kept_ = unsent;
  unsent_ = kept_;
  unsent_is_last_ = true;
  sent_from_background_ = false;
}

ssize_t Http2Stream::OfferData(size_t room, uint32_t& flags) {
  if (unsent_.empty() && !unsent_is_last_) return NGHTTP2_ERR_DEFERRED;
  if (sent_from_background_ && !BackgroundLoop::IsCurrent()) {
    sendable_.Notify();
    return NGHTTP2_ERR_DEFERRED;
  }
  flags |= NGHTTP2_DATA_FLAG_NO_COPY;
  reply_ended_ = unsent_is_last_ && unsent_.size() <= room;
  if (reply_ended_) flags |= NGHTTP2_DATA_FLAG_EOF;
  return static_cast<ssize_t>(std::min(room, unsent_.size()));
}

std::string_view Http2Stream::TakeData(size_t size) {
  const std::string_view taken = unsent_.substr(0, size);
  unsent_.remove_prefix(size);
  if (unsent_.empty() && deadline_ != kNever) sendable_.Notify();
  return taken;
}

void Http2Stream::Reset(uint32_t error_code) {
  if (gone_) return;
  Abandon();
  nghttp2_submit_rst_stream(connection_.wire.session(), NGHTTP2_FLAG_NONE, id_, error_code);
  connection_.control.wake.Notify();
}

void Http2Stream::Close() {
  closed_ = true;
  Abandon();
}

void Http2Stream::Abandon() {
  gone_ = true;
  unsent_ = {};
  unsent_is_last_ = false;
  if (std::exchange(deadline_, kNever) != kNever) sendable_.Notify();
  if (!reply_ended_ || answer_ == Answer::kStreaming) HangUp();
}

Deadline Http2Stream::Expire(Deadline now) {
  if (deadline_ > now) return deadline_;
  if (arriving()) {
    Refuse(RequestTooLate());
  } else {
    Reset(reply_ended_ ? NGHTTP2_NO_ERROR : NGHTTP2_CANCEL);
  }
  return deadline_;
}

void Http2Stream::Stop() {
  if (arriving()) Reset(NGHTTP2_REFUSED_STREAM);
  HangUp();
}

void Http2Stream::HangUp() {
  if (!handling_ || hung_up_.exchange(true)) return;
  connection_.hung_up.push_back(id_);
  connection_.control.wake.Notify();
}

void Http2Stream::NotifyHangUp() {
  if (const std::function<void()> notify = std::exchange(on_hang_up_, nullptr)) notify();
}

void Http2Stream::SetDeadline(std::chrono::milliseconds from_now) {
  deadline_ = After(from_now);
  if (deadline_ >= connection_.next_expiry) return;
  connection_.next_expiry = deadline_;
  connection_.control.wake.Notify();
}

// The bytes are counted even if they are too many.
bool Http2Stream::Hold(size_t bytes) {
  const size_t before = CountedPart(connection_.held_bytes);
  held_bytes_ += bytes;
  connection_.held_bytes += bytes;
  const size_t counted = CountedPart(connection_.held_bytes) - before;
  if (counted > 0 && (connection_.server.unfinished_body_bytes += counted) > options_.max_unfinished_body_bytes)
    return false;
  return connection_.held_bytes <= options_.max_bytes_held_by_connection;
}

void Http2Stream::Release() {
  const size_t before = CountedPart(connection_.held_bytes);
  connection_.held_bytes -= std::exchange(held_bytes_, 0);
  if (before > 0) connection_.server.unfinished_body_bytes -= before - CountedPart(connection_.held_bytes);
}

}  // namespace skiff::net
