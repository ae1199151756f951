#include "net/http/http2_connection.h"

#include <algorithm>
#include <array>
#include <new>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/fiber_budget.h"
#include "base/recover.h"
#include "net/http/http2_stream.h"
#include "net/http/refusals.h"

namespace skiff::net {
namespace {

// Bodies are taken as they come, and bounded by what they hold, so these need only keep a sender from waiting.
constexpr int32_t kStreamWindow = 4 << 20;
constexpr int32_t kConnectionWindow = 16 << 20;
constexpr size_t kMaxContinuations = 8;
constexpr size_t kMaxSentHeadBytes = 4 << 20;

// Then the loop's other fibers have a turn. HPACK can pack a thousand requests, or megabytes of headers, in one read.
constexpr size_t kRequestsInATurn = 16;
constexpr size_t kHeaderBytesInATurn = 64 << 10;

// Bounds the frames that cost the server something and ask for no reply: resets, pings and the like.
class ControlFrameBudget {
 public:
  static constexpr size_t kCostOfSettings = 100;  // Each may touch every stream.

  // Each reply earns two, since a watch ends with a reset, to which Go adds a ping.
  bool Spend(size_t cost, size_t replies) {
    constexpr size_t kEachSecond = 3000;
    if (const Deadline now = After({}); now >= renewal_) {
      renewal_ = now + std::chrono::seconds(1);
      spent_ = 0;
      earlier_replies_ = replies;
    }
    spent_ += cost;
    return spent_ <= kEachSecond + 2 * (replies - earlier_replies_);
  }

 private:
  Deadline renewal_;
  size_t spent_ = 0;
  size_t earlier_replies_ = 0;
};

// Its fiber reads the socket, starts the handlers, writes what they have gathered and keeps the deadlines. While the
// socket takes no bytes nothing is read, so a client that does not read cannot make frames pile up.
class Http2Connection {
 public:
  Http2Connection(HttpServerState& server, ConnectionControl& control, Socket& socket, TlsStream& tls)
      : options_(server.options),
        socket_(socket),
        tls_(tls),
        peer_(tls.VerifiedPeer()),
        state_{.server = server, .control = control, .wire = {NewSession(), socket, tls}} {}

  Http2Ending Serve() {
    const Result<> served = Recovering([this]() -> Result<> {
      Greet();
      while (const std::optional<Deadline> next = Attend()) {
        if (*next == Deadline()) {
          Receive();
        } else {
          state_.control.wake.Wait(*next);
        }
      }
      return {};
    });
    const bool broken = !served.ok() || state_.wire.broken();
    Finish();
    if (broken) return Http2Ending::kBroken;
    return was_idle_ ? Http2Ending::kIdle : Http2Ending::kBusy;
  }

 private:
  template <auto kMethod, typename... Arguments>
  static auto CallbackFor(int (Http2Connection::* /*method*/)(Arguments...)) {
    return +[](nghttp2_session* /*session*/, Arguments... arguments, void* connection) -> int {
      try {
        return (static_cast<Http2Connection*>(connection)->*kMethod)(arguments...);
      } catch (...) {
        return NGHTTP2_ERR_CALLBACK_FAILURE;  // No exception may pass through nghttp2.
      }
    };
  }

  template <auto kMethod>
  static auto Calling() {
    return CallbackFor<kMethod>(kMethod);
  }

  nghttp2_session* NewSession() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* option = nullptr;
    nghttp2_session* session = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&option) == 0) {
      using Self = Http2Connection;
      nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, Calling<&Self::OnBeginHeaders>());
      nghttp2_session_callbacks_set_on_header_callback(callbacks, Calling<&Self::OnHeader>());
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, Calling<&Self::OnData>());
      nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, Calling<&Self::OnFrame>());
      nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, Calling<&Self::OnInvalidFrame>());
      nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, Calling<&Self::OnFrameNotSent>());
      nghttp2_session_callbacks_set_send_data_callback(callbacks, Calling<&Self::OnSendData>());
      nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, Calling<&Self::OnClose>());
      nghttp2_option_set_no_closed_streams(option, 1);
      nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(option, 1);
      nghttp2_option_set_max_continuations(option, kMaxContinuations);
      nghttp2_option_set_max_send_header_block_length(option, kMaxSentHeadBytes);
      // nghttp2's own limit would take a client that ends 33 watches a second for an attacker.
      nghttp2_option_set_stream_reset_rate_limit(option, UINT32_MAX, UINT32_MAX);
      if (nghttp2_session_server_new2(&session, callbacks, this, option) != 0) session = nullptr;
    }
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    if (session == nullptr) throw std::bad_alloc();
    return session;
  }

  nghttp2_session* session() const { return state_.wire.session(); }

  void Greet() {
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, static_cast<uint32_t>(options_.max_streams)},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kStreamWindow},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, static_cast<uint32_t>(options_.max_header_bytes)},
        {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}};
    nghttp2_submit_settings(session(), NGHTTP2_FLAG_NONE, settings, std::size(settings));
    nghttp2_session_set_local_window_size(session(), NGHTTP2_FLAG_NONE, 0, kConnectionWindow);
  }

  // Does all that is due but reading. Gives the time at which to come back, which is zero if there is something to
  // read, or nothing once the connection has ended.
  std::optional<Deadline> Attend() {
    std::unique_lock lock(state_.mutex);
    const Deadline now = After({});
    if (now >= state_.next_expiry) Expire(now);
    if (!leaving_ && (state_.control.stop || now >= IdleDeadline())) Leave();
    SendAll(lock);
    NotifyHangUps();
    const bool wanted = nghttp2_session_want_read(session()) != 0 || nghttp2_session_want_write(session()) != 0;
    if (state_.wire.broken() || !wanted) return std::nullopt;
    if (may_read_ && now >= state_.paused_until) return Deadline();
    state_.wire.Shrink();
    return std::min({state_.next_expiry, IdleDeadline(), may_read_ ? state_.paused_until : kNever});
  }

  Deadline IdleDeadline() const { return handlers_ > 0 || leaving_ ? kNever : last_handled_ + options_.idle_timeout; }

  void Expire(Deadline now) {
    Deadline next = kNever;
    for (auto& [id, stream] : streams_) next = std::min(next, stream.Expire(now));
    state_.next_expiry = next;
  }

  // GOAWAY tells the client which requests will still be answered, and to send the others on a new connection.
  void Leave() {
    leaving_ = true;
    was_idle_ = streams_.empty();
    for (auto& [id, stream] : streams_) stream.Stop();
    if (handlers_ == 0 && !state_.server.stopping) {
      nghttp2_session_terminate_session(session(), NGHTTP2_NO_ERROR);
    } else {
      const int32_t last = nghttp2_session_get_last_proc_stream_id(session());
      nghttp2_submit_goaway(session(), NGHTTP2_FLAG_NONE, last, NGHTTP2_NO_ERROR, nullptr, 0);
    }
  }

  void SendAll(std::unique_lock<FiberMutex>& lock) {
    while (true) {
      const bool more = state_.wire.Gather();
      state_.wire.Flush(options_.write_timeout);
      if (!more) return;
      GiveWay(lock);
    }
  }

  static void GiveWay(std::unique_lock<FiberMutex>& lock) {
    lock.unlock();
    Yield();
    lock.lock();
  }

  void NotifyHangUps() {
    for (const int32_t id : std::exchange(state_.hung_up, {})) {
      if (const auto found = streams_.find(id); found != streams_.end()) found->second.NotifyHangUp();
    }
  }

  void Receive() {
    constexpr int kReadsApart = 16;
    bool more = true;
    if (large_body_) {
      state_.server.large_bodies.Run([&] {
        for (int reads = 0; reads < kReadsApart && more && large_body_; ++reads) more = ReceiveOnce();
      });
    } else {
      more = ReceiveOnce();
    }
    if (!more) {
      socket_.WhenReadable([this] {
        may_read_ = true;
        state_.control.wake.Notify();
      });
      may_read_ = false;
    }
    // The new handlers run first, so that their replies leave in one write.
    if (more || requests_in_turn_ > 0) Yield();
  }

  // Whether more may have arrived.
  bool ReceiveOnce() {
    std::array<char, 16 << 10> buffer;
    std::unique_lock lock(state_.mutex);
    const TlsStream::Arrived arrived = tls_.ReadArrived(buffer);
    large_body_ = large_body_ && arrived.count == 0;
    std::string_view input(buffer.data(), arrived.count);
    while (!state_.wire.broken()) {
      requests_in_turn_ = header_bytes_in_turn_ = 0;
      const auto used =
          nghttp2_session_mem_recv(session(), reinterpret_cast<const uint8_t*>(input.data()), input.size());
      if (used < 0) state_.wire.Break();
      if (used < 0 || !std::exchange(turn_is_over_, false)) break;
      input.remove_prefix(used);
      GiveWay(lock);
      SendAll(lock);
    }
    if (arrived.ended) state_.wire.Break();
    return arrived.count == buffer.size();
  }

  void Finish() {
    {
      const std::lock_guard lock(state_.mutex);
      state_.wire.Break();
      for (auto& [id, stream] : streams_) {
        stream.Close();
        stream.Stop();
      }
      NotifyHangUps();
    }
    socket_.InterruptReads(true);
    while (!may_read_) state_.control.wake.Wait();
    socket_.InterruptReads(false);
    fibers_.Join();
  }

  void Launch(Http2Stream& stream, int32_t id) {
    if (!HasRoomForFiber()) return stream.Refuse(TooManyAtOnce());
    stream.request().peer = peer_;
    fibers_.Spawn(loop_, [this, &stream, id] { Handle(stream, id); });
    if (handlers_++ == 0) state_.control.idle_since = kNever;
  }

  void Handle(Http2Stream& stream, int32_t id) {
    const CancellationScope scope(state_.server.handlers);
    const Result<> answered = Recovering([&stream]() -> Result<> {
      stream.Handle();
      return {};
    });
    if (!answered.ok()) stream.Abort();
    const std::lock_guard lock(state_.mutex);
    stream.EndHandling();
    if (stream.disposable()) streams_.erase(id);
    if (--handlers_ > 0) return;
    last_handled_ = After({});
    // A client that was told to come back later gives up its place to a new one.
    if (!state_.control.stop) state_.control.idle_since = state_.refusals > 0 ? Deadline::min() : last_handled_;
    state_.control.wake.Notify();
  }

  Http2Stream* Find(int32_t id) const {
    return static_cast<Http2Stream*>(nghttp2_session_get_stream_user_data(session(), id));
  }

  int Spend(size_t cost) {
    if (budget_.Spend(cost, state_.replies)) return 0;
    return nghttp2_session_terminate_session(session(), NGHTTP2_ENHANCE_YOUR_CALM);
  }

  int OnBeginHeaders(const nghttp2_frame* frame) {
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
    const int32_t id = frame->hd.stream_id;
    ++requests_in_turn_;
    // nghttp2 stops counting a stream that is reset, but its handler may go on for a while.
    if (streams_.size() < 2 * options_.max_streams && !leaving_) {
      Http2Stream& stream = streams_.try_emplace(id, state_, id).first->second;
      if (stream.Begin()) return nghttp2_session_set_stream_user_data(session(), id, &stream);
      streams_.erase(id);
    }
    nghttp2_submit_rst_stream(session(), NGHTTP2_FLAG_NONE, id, NGHTTP2_REFUSED_STREAM);
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  }

  int OnHeader(const nghttp2_frame* frame, const uint8_t* name, size_t name_size, const uint8_t* value,
               size_t value_size, uint8_t /*flags*/) {
    Http2Stream* stream = Find(frame->hd.stream_id);
    header_bytes_in_turn_ += name_size + value_size;
    if (stream == nullptr || !stream->AddHeader(TextOf(name, name_size), TextOf(value, value_size))) {
      return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    turn_is_over_ = requests_in_turn_ > kRequestsInATurn || header_bytes_in_turn_ > kHeaderBytesInATurn;
    return turn_is_over_ ? NGHTTP2_ERR_PAUSE : 0;
  }

  int OnData(uint8_t /*flags*/, int32_t id, const uint8_t* data, size_t size) {
    Http2Stream* stream = Find(id);
    if (stream != nullptr && stream->AddBody(TextOf(data, size)) > kMaxCopiedBodyBytes) large_body_ = true;
    return 0;
  }

  int OnFrame(const nghttp2_frame* frame) {
    const nghttp2_frame_hd& header = frame->hd;
    if (header.type == NGHTTP2_WINDOW_UPDATE) return 0;
    if (header.type == NGHTTP2_SETTINGS) return Spend(ControlFrameBudget::kCostOfSettings);
    if (header.type != NGHTTP2_HEADERS && header.type != NGHTTP2_DATA) return Spend(1);
    Http2Stream* stream = Find(header.stream_id);
    if (stream == nullptr) return 0;
    if (header.type == NGHTTP2_HEADERS) stream->EndHeaders();
    if ((header.flags & NGHTTP2_FLAG_END_STREAM) == 0) return header.length == 0 ? Spend(1) : 0;
    large_body_ = false;
    if (stream->EndRequest()) Launch(*stream, header.stream_id);
    return 0;
  }

  // It makes the server reset the stream, which costs as much as if the client had.
  int OnInvalidFrame(const nghttp2_frame* /*frame*/, int /*error*/) { return Spend(1); }

  int OnFrameNotSent(const nghttp2_frame* frame, int /*error*/) {
    Http2Stream* stream = frame->hd.type == NGHTTP2_HEADERS ? Find(frame->hd.stream_id) : nullptr;
    if (stream != nullptr) stream->Reset(NGHTTP2_INTERNAL_ERROR);
    return 0;
  }

  int OnSendData(nghttp2_frame* frame, const uint8_t* header, size_t size, nghttp2_data_source* /*source*/) {
    return state_.wire.GatherData(header, Find(frame->hd.stream_id)->TakeData(size));
  }

  int OnClose(int32_t id, uint32_t /*error_code*/) {
    Http2Stream* stream = Find(id);
    if (stream == nullptr) return 0;
    stream->Close();
    if (stream->disposable()) streams_.erase(id);
    return 0;
  }

  const HttpServerOptions& options_;
  Loop& loop_ = *Loop::Current();
  Socket& socket_;
  TlsStream& tls_;
  const std::optional<PeerIdentity> peer_;
  Http2ConnectionState state_;

  // Guarded by the state's mutex.
  std::unordered_map<int32_t, Http2Stream> streams_;
  size_t handlers_ = 0;
  Deadline last_handled_ = After({});

  // For the connection's own fiber.
  ControlFrameBudget budget_;
  size_t requests_in_turn_ = 0;
  size_t header_bytes_in_turn_ = 0;
  bool turn_is_over_ = false;
  bool may_read_ = true;     // Or else the socket will say when.
  bool large_body_ = false;  // One is arriving, so the next reads are for a background loop.
  bool leaving_ = false;
  bool was_idle_ = false;
  TaskGroup fibers_;
};

}  // namespace

Http2Ending ServeHttp2(HttpServerState& server, ConnectionControl& control, Socket& socket, TlsStream& tls) {
  return Http2Connection(server, control, socket, tls).Serve();
}

}  // namespace skiff::net
