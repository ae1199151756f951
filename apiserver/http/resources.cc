#include "apiserver/http/resources.h"

#include "api/codec.h"
#include "api/status.h"
#include "apiserver/http/negotiation.h"
#include "apiserver/http/reply_encoding.h"
#include "apiserver/http/request_info.h"
#include "client/node_agent.h"
#include "net/http/gzip.h"

namespace skiff::apiserver {
namespace {

// Replies are written in pieces of about this size, which stay in the processor's cache.
constexpr size_t kReplyChunkBytes = 128 << 10;

// A write to a socket costs as much as a dozen events, so a watcher that has just been written to waits for more to
// gather. The pause grows with the number of watchers on its loop: none to speak of for a few, and 20 ms for a crowd.
// An event that follows a quiet spell is never held back.
class WatchPacer {
 public:
  WatchPacer() { ++watchers_; }
  WatchPacer(const WatchPacer&) = delete;
  ~WatchPacer() { --watchers_; }

  void Pause() const {
    constexpr std::chrono::microseconds kPerWatcher(200);
    constexpr int kFew = 8;
    constexpr int kCrowd = 100;
    if (watchers_ > kFew) SleepUntil(After(kPerWatcher * std::min(watchers_, kCrowd)));
  }

 private:
  static inline thread_local int watchers_ = 0;
};

class ResourceExchange {
 public:
  ResourceExchange(Registry& registry, Call& call, net::Exchange& exchange)
      : registry_(registry), call_(call), exchange_(exchange) {}

  void Run() {
    const Result<> served = Serve();
    if (served.ok()) return;
    registry_.Log(call_, served.error().HttpStatus());
    net::HttpResponse response = ErrorResponse(served.error(), serializer_);
    AddWarnings(response.headers);
    Respond(std::move(response));
  }

 private:
  // An error means that nothing has been sent.
  Result<> Serve() {
    client::Request& request = call_.request;
    SKIFF_TRY(CompleteRequest(exchange_.request(), request));
    WarnOfIgnoredDeleteOptions(exchange_.request(), call_);
    SKIFF_TRY(FindKind());
    const Strategy::SubresourceTraits subresource = kind_->subresource_traits(request.subresource);
    if (subresource.streams_log && request.verb == client::Verb::kGet) return StreamLog();
    if (subresource.connects) return ConnectToPod();
    const bool watch = request.verb == client::Verb::kWatch;
    serializer_ =
        SKIFF_TRY(NegotiatedSerializer::Negotiate(exchange_.request(), kind_->resource, watch, kind_->json_only));
    if (watch) return StreamWatch();

    const client::Response response = SKIFF_TRY(registry_.Serve(call_));
    if (response.object) {
      Respond({response.code, Headers(serializer_.ContentType()),
               serializer_.Object(response.type, *response.object, Now())});
    } else {
      SendList(response);
    }
    return {};
  }

  Result<> FindKind() {
    const client::Request& request = call_.request;
    kind_ = registry_.catalog().Find(request.resource);
    // Its definition may have been written through another server a moment ago.
    const bool in_doubt = !kind_ || (kind_->resource.type.unstructured() && request.list.resource_version != "0");
    if (in_doubt && registry_.CatchUp(call_).ok()) kind_ = registry_.catalog().Find(request.resource);
    const bool in_namespace = !request.namespace_name.empty();
    if (kind_ && (kind_->resource.namespaced ? in_namespace || request.name.empty() : !in_namespace)) return {};
    SKIFF_TRY(registry_.Authorize(call_));
    return Fail(Reason::kNotFound, "the server could not find the requested resource");
  }

  void Respond(net::HttpResponse response) { exchange_.Respond(EncodedFor(exchange_.request(), std::move(response))); }

  void SendList(const client::Response& list) {
    const bool in_one_piece = WantsPrettyJson(exchange_.request());
    std::string body;
    bool streaming = false;
    std::optional<net::GzipEncoder> gzip;
    const auto send_piece = [&](bool last) {
      if (gzip) body = gzip->Encode(body, last);
      return Flush(body);
    };
    serializer_.AppendList(body, list, Now(), [&] {
      if (in_one_piece || body.size() < kReplyChunkBytes) return true;
      if (!std::exchange(streaming, true)) {
        net::Fields headers = Headers(serializer_.ContentType());
        if (AcceptsGzip(exchange_.request())) {
          gzip.emplace();
          AddGzipHeaders(headers);
        }
        exchange_.BeginStream(list.code, headers);
      }
      return send_piece(/*last=*/false);
    });
    if (streaming) {
      send_piece(/*last=*/true);
    } else {
      Respond({list.code, Headers(serializer_.ContentType()), std::move(body)});
    }
  }

  Result<> StreamWatch() {
    constexpr int64_t kMaxTimeoutSeconds = 365 * 24 * 3600;
    const int64_t seconds = SKIFF_TRY(IntegerParameter(exchange_.request().query, "timeoutSeconds")).value_or(0);
    const Deadline end = seconds > 0 ? After(std::chrono::seconds(std::min(seconds, kMaxTimeoutSeconds))) : kNever;
    const std::shared_ptr<client::Watch> watch = SKIFF_TRY(registry_.ServeWatch(call_));
    exchange_.OnHangUp([watch] { watch->Cancel(); });
    exchange_.BeginStream(200, Headers(serializer_.ContentType(true)));
    const WatchPacer pacer;
    std::string frames;
    do {
      const Result<std::vector<client::WatchEvent>> events = watch->Next(end);
      if (!events.ok()) {
        if (!events.Is(Reason::kServiceUnavailable)) serializer_.AppendErrorEvent(frames, events.error());
        Flush(frames);
        break;
      }
      const Time now = Now();
      for (const client::WatchEvent& event : *events) {
        serializer_.AppendEvent(frames, event, now);
        if (frames.size() >= kReplyChunkBytes && !Flush(frames)) return {};
      }
      if (!Flush(frames)) break;
      constexpr size_t kBacklog = 64;  // A batch this large suggests that more is waiting already.
      if (events->size() < kBacklog) pacer.Pause();
    } while (end == kNever || After({}) < end);
    return {};
  }

  Result<> StreamLog() {
    const client::LogOptions options = SKIFF_TRY(LogOptionsIn(exchange_.request().query));
    auto room = static_cast<size_t>(SKIFF_TRY(IntegerParameter(exchange_.request().query, "limitBytes")).value_or(-1));
    if (net::Parameter(exchange_.request().query, "sinceTime"))
      call_.Warn("sinceTime is not supported; use sinceSeconds");
    const std::shared_ptr<client::LogStream> log = SKIFF_TRY(registry_.ServeLog(call_, options));
    exchange_.OnHangUp([log] { log->Cancel(); });
    exchange_.BeginStream(200, Headers("text/plain"));
    while (room > 0) {
      std::string text = log->Read().value_or("").substr(0, room);
      room -= text.size();
      if (text.empty() || !Flush(text)) break;
    }
    return {};
  }

  Result<> ConnectToPod() {
    client::Request& request = call_.request;
    request.verb = client::Verb::kCreate;  // A WebSocket opens with GET, but is no mere read.
    SKIFF_TRY(registry_.Authorize(call_));
    const Bytes pod = registry_.Read(kind_->resource, request.namespace_name, request.name);
    if (!pod) return api::NotFound(request.resource, request.name);
    client::NodeAgent* agent = registry_.options().node_agent;
    if (agent == nullptr) {
      return Fail(Reason::kNotImplemented, "{} needs real containers: start skiff with --node containers",
                  request.subresource);
    }
    registry_.Log(call_, 101);
    return agent->Connect(api::Decode<core::v1::Pod>(*pod), request.subresource, exchange_);
  }

  bool Flush(std::string& pending) {
    const bool taken = pending.empty() || exchange_.Write(pending);
    pending.clear();
    return taken;
  }

  net::Fields Headers(std::string content_type) const {
    net::Fields headers{{"Content-Type", std::move(content_type)}};
    AddWarnings(headers);
    return headers;
  }

  void AddWarnings(net::Fields& headers) const {
    // Python's client refuses a reply with more than 100 headers.
    constexpr size_t kMaxWarnings = 90;
    for (size_t i = 0; i < std::min(call_.warnings.size(), kMaxWarnings); ++i) {
      headers.emplace_back("Warning", WarningHeader(call_.warnings[i]));
    }
  }

  Time Now() const { return registry_.clock().Now(); }

  Registry& registry_;
  Call& call_;
  net::Exchange& exchange_;
  KindPtr kind_;
  NegotiatedSerializer serializer_;
};

}  // namespace

void ServeResource(Registry& registry, Call& call, net::Exchange& exchange) {
  ResourceExchange(registry, call, exchange).Run();
}

}  // namespace skiff::apiserver
