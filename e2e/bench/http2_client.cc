#include "e2e/bench/http2_client.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "net/address.h"
#include "net/http/http2_wire.h"

namespace skiff::bench {

// One fiber reads, and another writes what the calls have submitted since its last turn.
class Http2ClientConnection {
 public:
  Http2ClientConnection(const net::HttpClientOptions& options, std::unique_ptr<net::Socket> socket)
      : options_(options),
        authority_(net::HostAndPort(options.host, options.port)),
        socket_(*socket),
        tls_(*options.tls, std::move(socket)),
        wire_(NewSession(), socket_, tls_) {}

  ~Http2ClientConnection() { Shutdown(); }

  // Returns once the server has said how many streams it allows.
  Result<> Start(Deadline deadline) {
    socket_.Pin();
    tls_.OfferProtocols("\2h2");
    SKIFF_TRY(tls_.Connect(options_.server_name.empty() ? options_.host : options_.server_name, deadline));
    if (tls_.protocol() != "h2") return Fail(Reason::kNotImplemented, "{} does not serve HTTP/2", authority_);
    // The windows are Go's.
    const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                                               {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 4 << 20},
                                               {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}};
    nghttp2_submit_settings(wire_.session(), NGHTTP2_FLAG_NONE, settings, std::size(settings));
    nghttp2_session_set_local_window_size(wire_.session(), NGHTTP2_FLAG_NONE, 0, 1 << 30);
    fibers_.Spawn(*Loop::Current(), [this] { WriteAll(); });
    fibers_.Spawn(*Loop::Current(), [this] { ReadAll(); });
    if (greeted_.Wait(deadline) && !wire_.broken()) return {};
    return Fail(Reason::kServiceUnavailable, "{} sent no HTTP/2 settings", authority_);
  }

  bool HasRoom() const {
    return !wire_.broken() && nghttp2_session_check_request_allowed(wire_.session()) != 0 &&
           calls_.size() <
               nghttp2_session_get_remote_settings(wire_.session(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
  }

  Result<std::unique_ptr<Http2Call>> Open(net::HttpRequest request) {
    const std::string length = std::to_string(request.body.size());
    auto call = std::make_unique<Http2Call>(*this, std::move(request.body));
    std::vector<nghttp2_nv> head = {net::Http2Header(":method", request.method), net::Http2Header(":scheme", "https"),
                                    net::Http2Header(":authority", authority_),
                                    net::Http2Header(":path", request.target)};
    for (const net::Fields* headers : {&options_.headers, &std::as_const(request.headers)}) {
      for (const auto& [name, value] : *headers) head.push_back(net::Http2Header(name, value));
    }
    const bool has_body = !call->body_.empty();
    if (has_body) head.push_back(net::Http2Header("content-length", length));
    const nghttp2_data_provider body{.read_callback = OnBodyWanted};
    call->id_ =
        nghttp2_submit_request(wire_.session(), nullptr, head.data(), head.size(), has_body ? &body : nullptr, nullptr);
    if (call->id_ < 0) return Fail(Reason::kServiceUnavailable, "HTTP/2: {}", nghttp2_strerror(call->id_));
    calls_[call->id_] = call.get();
    submitted_.Notify();
    return call;
  }

  void Abandon(int32_t id) {
    if (calls_.erase(id) == 0) return;
    nghttp2_submit_rst_stream(wire_.session(), NGHTTP2_FLAG_NONE, id, NGHTTP2_CANCEL);
    submitted_.Notify();
  }

  void Shutdown() {
    wire_.Break();
    socket_.Shutdown();
    submitted_.Notify();
    greeted_.Notify();
    while (!calls_.empty()) OnClose(nullptr, calls_.begin()->first, NGHTTP2_CANCEL, this);
  }

 private:
  nghttp2_session* NewSession() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session* session = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) != 0) Fatal("out of memory for an HTTP/2 session");
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, OnFrame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnClose);
    if (nghttp2_session_client_new(&session, callbacks, this) != 0) Fatal("out of memory for an HTTP/2 session");
    nghttp2_session_callbacks_del(callbacks);
    return session;
  }

  void WriteAll() {
    constexpr std::chrono::minutes kWritePatience(1);
    while (!wire_.broken()) {
      const bool more = wire_.Gather();
      wire_.Flush(kWritePatience);
      if (!more && !wire_.broken()) submitted_.Wait();
    }
    Shutdown();
  }

  void ReadAll() {
    std::string buffer(128 << 10, '\0');
    while (!wire_.broken()) {
      const net::TlsStream::Arrived arrived = tls_.ReadArrived(buffer);
      const auto* bytes = reinterpret_cast<const uint8_t*>(buffer.data());
      if (nghttp2_session_mem_recv(wire_.session(), bytes, arrived.count) < 0 || arrived.ended) break;
      if (nghttp2_session_want_write(wire_.session()) != 0) submitted_.Notify();
      if (arrived.count == buffer.size()) {
        Yield();
      } else if (!socket_.Wait(net::Socket::Direction::kRead, kNever).ok()) {
        break;
      }
    }
    Shutdown();
  }

  static Http2Call* Find(void* connection, int32_t id) {
    const auto& calls = static_cast<Http2ClientConnection*>(connection)->calls_;
    const auto found = calls.find(id);
    return found == calls.end() ? nullptr : found->second;
  }

  static ssize_t OnBodyWanted(nghttp2_session* /*session*/, int32_t id, uint8_t* into, size_t room, uint32_t* flags,
                              nghttp2_data_source* /*source*/, void* connection) {
    Http2Call* call = Find(connection, id);
    if (call == nullptr) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const size_t count = call->body_.copy(reinterpret_cast<char*>(into), room, call->body_sent_);
    call->body_sent_ += count;
    if (call->body_sent_ == call->body_.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(count);
  }

  static int OnHeader(nghttp2_session* /*session*/, const nghttp2_frame* frame, const uint8_t* name, size_t name_size,
                      const uint8_t* value, size_t value_size, uint8_t /*flags*/, void* connection) {
    Http2Call* call = net::TextOf(name, name_size) == ":status" ? Find(connection, frame->hd.stream_id) : nullptr;
    if (call != nullptr) call->status_ = ParseInteger<int>(net::TextOf(value, value_size)).value_or(0);
    return 0;
  }

  static int OnData(nghttp2_session* /*session*/, uint8_t /*flags*/, int32_t id, const uint8_t* data, size_t size,
                    void* connection) {
    if (Http2Call* call = Find(connection, id)) call->arrived_ += net::TextOf(data, size);
    return 0;
  }

  static int OnFrame(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* connection) {
    const nghttp2_frame_hd& header = frame->hd;
    if (header.type == NGHTTP2_SETTINGS) static_cast<Http2ClientConnection*>(connection)->greeted_.Notify();
    Http2Call* call = Find(connection, header.stream_id);
    if (call == nullptr || (header.type != NGHTTP2_HEADERS && header.type != NGHTTP2_DATA)) return 0;
    call->ended_ = (header.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    call->news_.Notify();
    return 0;
  }

  static int OnClose(nghttp2_session* /*session*/, int32_t id, uint32_t /*error_code*/, void* connection) {
    if (Http2Call* call = Find(connection, id)) {
      call->closed_ = true;
      call->news_.Notify();
      static_cast<Http2ClientConnection*>(connection)->calls_.erase(id);
    }
    return 0;
  }

  const net::HttpClientOptions& options_;
  const std::string authority_;
  net::Socket& socket_;  // Owned through tls_.
  net::TlsStream tls_;
  net::Http2Wire wire_;
  std::unordered_map<int32_t, Http2Call*> calls_;  // Whose streams are open.
  Signal greeted_;
  Signal submitted_;
  TaskGroup fibers_;
};

Http2Call::Http2Call(Http2ClientConnection& connection, std::string body)
    : connection_(connection), body_(std::move(body)) {}

Http2Call::~Http2Call() { connection_.Abandon(id_); }

Result<> Http2Call::AwaitNews(Deadline deadline) {
  if (closed_) return Fail(Reason::kServiceUnavailable, "the stream was reset, or its connection closed");
  if (!news_.Wait(deadline)) return Fail(Reason::kTimeout, "timed out");
  return {};
}

Result<int> Http2Call::AwaitStatus(Deadline deadline) {
  while (status_ < 200) SKIFF_TRY(AwaitNews(deadline));
  return status_;
}

Result<std::string_view> Http2Call::Read(Deadline deadline) {
  while (arrived_.empty() && !ended_) SKIFF_TRY(AwaitNews(deadline));
  read_.swap(arrived_);
  arrived_.clear();
  return std::string_view(read_);
}

Http2Client::Http2Client(net::HttpClientOptions options) : options_(std::move(options)) {}

Http2Client::~Http2Client() = default;

Result<std::unique_ptr<Http2Call>> Http2Client::Open(net::HttpRequest request, Deadline deadline) {
  const std::lock_guard lock(dialing_);
  while (!shut_down_) {
    const auto found = std::ranges::find_if(connections_, &Http2ClientConnection::HasRoom);
    if (found != connections_.end()) return (*found)->Open(std::move(request));
    auto connection = std::make_unique<Http2ClientConnection>(
        options_, SKIFF_TRY(net::ConnectTcpSocket(options_.host, options_.port, deadline, options_.dial)));
    SKIFF_TRY(connection->Start(deadline));
    if (!connection->HasRoom()) return Fail(Reason::kServiceUnavailable, "the server allows no streams");
    connections_.push_back(std::move(connection));
  }
  return Fail(Reason::kServiceUnavailable, "the request was cancelled");
}

void Http2Client::Shutdown() {
  shut_down_ = true;
  for (const auto& connection : connections_) connection->Shutdown();
}

}  // namespace skiff::bench
