#include "apiserver/http/resources.h"

#include "api/codec.h"
#include "api/status.h"
#include "apiserver/http/negotiation.h"
#include "apiserver/http/reply_encoding.h"
#include "apiserver/http/reply_writer.h"
#include "apiserver/http/request_info.h"
#include "base/log.h"
#include "client/node_agent.h"

namespace skiff::apiserver {
namespace {

class ResourceExchange {
 public:
  ResourceExchange(Registry& registry, Call& call, net::Exchange& exchange, FlowControl* flow_control)
      : registry_(registry), call_(call), exchange_(exchange), flow_control_(flow_control) {}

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
    const bool long_running = subresource.streams_log || subresource.connects;
    if (flow_control_ != nullptr) ticket_ = SKIFF_TRY(flow_control_->Admit(call_, long_running));
    if (subresource.streams_log && request.verb == client::Verb::kGet) return StreamLog();
    if (subresource.connects) return ConnectToPod();
    const bool watch = request.verb == client::Verb::kWatch;
    serializer_ =
        SKIFF_TRY(NegotiatedSerializer::Negotiate(exchange_.request(), kind_->resource, watch, kind_->json_only));
    if (watch) return StreamWatch();

    client::Response response = SKIFF_TRY(ticket_.Serve(registry_, call_));
    return ticket_.Send(response, [&]() -> Result<> {
      SendReply(std::exchange(response, {}));  // Letting go of a long list takes time too.
      return {};
    });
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

  void SendReply(const client::Response& response) {
    std::string content_type = serializer_.ContentType();
    const auto encoding = ReplyWriter::Encoding::AskedFor(exchange_.request(), content_type);
    ReplyWriter writer(exchange_, response.code, Headers(std::move(content_type)), encoding);
    if (response.object) {
      writer.pending() = serializer_.Object(response.type, *response.object, Now());
    } else {
      serializer_.AppendList(writer.pending(), response, Now(), [&writer] { return writer.Drain(); });
    }
    writer.Finish();
  }

  Result<> StreamWatch() {
    constexpr int64_t kMaxTimeoutSeconds = 365 * 24 * 3600;
    const int64_t seconds = SKIFF_TRY(IntegerParameter(exchange_.request().query, "timeoutSeconds")).value_or(0);
    const Deadline end = seconds > 0 ? After(std::chrono::seconds(std::min(seconds, kMaxTimeoutSeconds))) : kNever;
    std::shared_ptr<client::Watch> watch;
    SKIFF_TRY(ticket_.Run([&]() -> Result<> {
      watch = SKIFF_TRY(registry_.ServeWatch(call_));
      return {};
    }));
    exchange_.OnHangUp([watch] { watch->Cancel(); });
    exchange_.BeginStream(200, Headers(serializer_.ContentType(true)));
    std::string frames;
    do {
      const Result<std::vector<client::WatchEvent>> events = watch->Next(end);
      if (!events.ok()) {
        if (!events.Is(Reason::kServiceUnavailable)) serializer_.AppendErrorEvent(frames, events.error());
        Flush(frames);
        break;
      }
      if (!ticket_.Send(*events, [&] { return SendEvents(*events, frames); }).ok()) break;
      Yield();  // What queues up meanwhile leaves in one write. No event waits for more to come.
    } while (end == kNever || After({}) < end);
    return {};
  }

  Result<> SendEvents(const std::vector<client::WatchEvent>& events, std::string& frames) {
    const Time now = Now();
    bool taken = true;
    for (auto event = events.begin(); taken && event != events.end(); ++event) {
      if (event->object && IsLarge(event->object->size())) {
        taken = Flush(frames) && exchange_.Write(*serializer_.SharedEvent(*event, now));
      } else {
        serializer_.AppendEvent(frames, *event, now);
        taken = frames.size() < kReplyChunkBytes || Flush(frames);
      }
    }
    if (taken && Flush(frames)) return {};
    return Fail(Reason::kServiceUnavailable, "the client has gone");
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
      const Result<std::string> read = log->Read();
      if (!read.ok()) {
        log::Warning("cannot read the log of pod {}/{}: {}", call_.request.namespace_name, call_.request.name,
                     read.error().message);
        exchange_.Abort();
        break;
      }
      std::string text = read->substr(0, room);
      room -= text.size();
      if (text.empty() || !Flush(text)) break;
      Yield();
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
  FlowControl* const flow_control_;
  Ticket ticket_;
  KindPtr kind_;
  NegotiatedSerializer serializer_;
};

}  // namespace

void ServeResource(Registry& registry, Call& call, net::Exchange& exchange, FlowControl* flow_control) {
  ResourceExchange(registry, call, exchange, flow_control).Run();
}

}  // namespace skiff::apiserver
