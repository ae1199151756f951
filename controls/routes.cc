#include "controls/routes.h"

#include "api/codec.h"
#include "api/codec/from_json.h"
#include "apiserver/http/reply_encoding.h"
#include "apiserver/http/request_info.h"
#include "base/cancellation.h"
#include "client/fault_warning.h"
#include "controls/history_replies.h"

namespace skiff {
namespace {

struct ControlCall {
  LocalControls& controls;
  const net::HttpRequest& http;
  std::string name;  // What NAME in the route stood for.

  std::string Query(std::string_view parameter) const {
    return WellFormed(net::Parameter(http.query, parameter).value_or(""));
  }

  Result<Duration> Timeout() const {
    const std::string timeout = Query("timeout");
    if (timeout.empty()) return client::kDefaultSettleTimeout;
    return ParseDuration(timeout);
  }
};

net::HttpResponse ControlReply(const api::Message& message) {
  api::Json reply = api::ToJson(api::TypeOf(message), api::Encode(message));
  // Kubernetes writes an empty list as null. These replies are skiff's own, and spare scripts that surprise.
  for (auto& member : reply.get_object()) {
    if (member.value().is_null()) member.value().emplace_array();
  }
  return {200, {{"Content-Type", "application/json"}}, api::JsonText(reply) + '\n'};
}

template <typename T>
Result<net::HttpResponse> ControlReply(const Result<T>& result) {
  if (!result.ok()) return result.error();
  if constexpr (std::is_void_v<T>) {
    meta::v1::Status success;
    success.set_status("Success");
    return ControlReply(success);
  } else {
    return ControlReply(*result);
  }
}

Result<> SettleAsQueried(const ControlCall& call) {
  const Duration timeout = SKIFF_TRY(call.Timeout());
  const std::string user = call.Query("user");
  const std::string quiet = call.Query("quiet");
  if (user.empty() && quiet.empty()) return call.controls.Settle(timeout);
  const Result<Duration> span = quiet.empty() ? client::kDefaultQuiet : ParseDuration(quiet);
  if (!span.ok()) return Within("quiet", span.error());
  return call.controls.SettleUser(user, *span, timeout);
}

Result<v1::ClockState> AdvanceClock(const ControlCall& call) {
  const api::Json body = SKIFF_TRY(api::ParseJson(call.http.body));
  const Result<Duration> by = ParseDuration(api::TextAt(body, "by"));
  if (!by.ok()) return Within("by", by.error());
  return call.controls.Advance(*by, SKIFF_TRY(call.Timeout()));
}

Result<net::HttpResponse> InjectFault(const ControlCall& call) {
  api::FieldWarnings warnings;
  const std::string bytes = SKIFF_TRY(api::FromJsonBody(api::TypeOf<v1::Fault>(), call.http.body, &warnings));
  // A misspelt field would widen the fault to everything.
  if (!warnings.empty()) {
    return Fail(Reason::kBadRequest,
                "{}; a fault has verb, resource, namespace, name, user, effect, after, times and delay", warnings[0]);
  }
  const auto fault = api::Decode<v1::Fault>(bytes);
  net::HttpResponse reply = SKIFF_TRY(ControlReply(call.controls.AddFault(fault)));
  if (const auto warning = client::UnservedResourceWarning(fault, call.controls.ServedResources())) {
    reply.headers.emplace_back("Warning", apiserver::WarningHeader(*warning));
  }
  return reply;
}

Result<v1::Requests> QueryRequests(const ControlCall& call) {
  v1::RequestsRequest request;
  request.set_user(call.Query("user"));
  request.set_since(call.Query("since"));
  return call.controls.Requests(request);
}

Result<v1::HistoryRequest> HistoryRequestIn(const ControlCall& call) {
  v1::HistoryRequest request;
  request.set_namespace_(call.Query("namespace"));
  request.set_since(call.Query("since"));
  request.set_wait(call.Query("wait"));
  request.set_objects(call.Query("objects") == "true");
  const int64_t limit = SKIFF_TRY(apiserver::IntegerParameter(call.http.query, "limit")).value_or(0);
  request.set_limit(static_cast<int32_t>(std::clamp<int64_t>(limit, -1, INT32_MAX)));
  return request;
}

struct ControlRoute {
  std::string_view pattern;
  Result<net::HttpResponse> (*serve)(const ControlCall&);
};

using Served = Result<net::HttpResponse>;
constexpr ControlRoute kControlRoutes[] = {
    {"GET state", [](const ControlCall& c) { return ControlReply(c.controls.State()); }},
    {"POST settle", [](const ControlCall& c) { return ControlReply(SettleAsQueried(c)); }},
    {"GET clock", [](const ControlCall& c) -> Served { return ControlReply(c.controls.ReadClock()); }},
    {"POST clock/advance", [](const ControlCall& c) { return ControlReply(AdvanceClock(c)); }},
    {"POST controllers/NAME/pause", [](const ControlCall& c) { return ControlReply(c.controls.Pause(c.name)); }},
    {"POST controllers/NAME/resume", [](const ControlCall& c) { return ControlReply(c.controls.Resume(c.name)); }},
    {"POST controllers/NAME/step", [](const ControlCall& c) { return ControlReply(c.controls.Step(c.name)); }},
    {"PUT snapshots/NAME", [](const ControlCall& c) { return ControlReply(c.controls.SaveSnapshot(c.name)); }},
    {"DELETE snapshots/NAME", [](const ControlCall& c) { return ControlReply(c.controls.DeleteSnapshot(c.name)); }},
    {"POST snapshots/NAME/restore",
     [](const ControlCall& c) { return ControlReply(c.controls.RestoreSnapshot(c.name)); }},
    {"POST faults", InjectFault},
    {"DELETE faults", [](const ControlCall& c) { return ControlReply(c.controls.ClearFaults()); }},
    {"GET history",
     [](const ControlCall& c) -> Served { return ControlReply(c.controls.History(SKIFF_TRY(HistoryRequestIn(c)))); }},
    {"GET requests", [](const ControlCall& c) { return ControlReply(QueryRequests(c)); }},
};

}  // namespace

Result<net::HttpResponse> ServeControl(LocalControls& controls, const net::HttpRequest& request) {
  constexpr std::string_view kRoot = "/skiff/v1/";
  std::vector<std::string_view> segments;
  if (request.path.starts_with(kRoot)) segments = Split(std::string_view(request.path).substr(kRoot.size()), '/');
  ControlCall call{controls, request};
  if (segments.size() > 1 && segments[0] != "clock") call.name = WellFormed(std::exchange(segments[1], "NAME"));
  const std::string asked = fmt::format("{} {}", request.method, fmt::join(segments, "/"));

  std::vector<std::string_view> known;
  for (const ControlRoute& route : kControlRoutes) {
    if (route.pattern == asked) return route.serve(call);
    known.push_back(route.pattern);
  }
  return Fail(Reason::kNotFound, "there is no such control; under {} there are: {}", kRoot, fmt::join(known, ", "));
}

Result<> ServeControl(LocalControls& controls, net::Exchange& exchange, apiserver::Ticket& ticket) {
  const net::HttpRequest& request = exchange.request();
  const auto gone = std::make_shared<Cancellation>();
  exchange.OnHangUp([gone] { gone->Cancel(); });
  const CancellationScope scope(*gone);
  if (request.method == "GET" && request.path == "/skiff/v1/history") {
    const v1::HistoryRequest asked = SKIFF_TRY(HistoryRequestIn({controls, request}));
    return StreamHistory(controls.history_reader(), asked, ticket, exchange);
  }
  return ticket.Run([&]() -> Result<> {
    const net::HttpResponse response = SKIFF_TRY(ServeControl(controls, request));
    if (apiserver::IsLarge(response.body.size())) SKIFF_TRY(ticket.Hold(response.body.size()));
    exchange.Respond(response);
    return {};
  });
}

}  // namespace skiff
