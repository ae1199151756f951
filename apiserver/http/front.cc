#include "apiserver/http/front.h"

#include "apiserver/discovery/discovery.h"
#include "apiserver/http/healthz.h"
#include "apiserver/http/negotiation.h"
#include "apiserver/http/prometheus.h"
#include "apiserver/http/proxy.h"
#include "apiserver/http/reply_encoding.h"
#include "apiserver/http/request_info.h"
#include "apiserver/http/resources.h"
#include "base/log.h"

namespace skiff::apiserver {

namespace {

// /, /apis, or /apis/GROUP.
bool ListsGroupVersions(std::string_view path) {
  const auto [root, rest] = Cut(Cut(path, '/').second, '/');
  return (root.empty() || root == "apis") && Cut(rest, '/').second.empty();
}

}  // namespace

HttpFront::HttpFront(Registry& registry, Authenticator& authenticator, Extension extension, Aggregator* aggregator)
    : HttpFront(registry, authenticator,
                Options{.extension = [extension = std::move(extension)](
                                         net::Exchange& exchange, Ticket& /*ticket*/) { return extension(exchange); },
                        .aggregator = aggregator}) {}

HttpFront::HttpFront(Registry& registry, Authenticator& authenticator, Options options)
    : registry_(registry), authenticator_(authenticator), options_(std::move(options)), openapi_(registry.catalog()) {}

void HttpFront::Handle(net::Exchange& exchange) {
  log::Debug("{} {}", exchange.request().method, exchange.request().path);
  const Result<> dispatched = Dispatch(exchange);
  if (!dispatched.ok()) exchange.Respond(EncodedFor(exchange.request(), ErrorResponse(dispatched.error())));
}

Result<> HttpFront::Dispatch(net::Exchange& exchange) {
  const net::HttpRequest& http = exchange.request();
  if (const std::optional<net::HttpResponse> response = ServePublic(registry_, http)) {
    exchange.Respond(*response);
    return {};
  }
  Call call;
  call.user = SKIFF_TRY(authenticator_.Authenticate(net::Header(http.headers, "Authorization"), http.peer));
  call.agent = net::Header(http.headers, "User-Agent");
  std::optional<client::Request> request = RequestForPath(http.path);
  if (request) call.request = std::move(*request);
  call.request.impersonate = ImpersonatedIn(http.headers);
  if (options_.aggregator != nullptr) {
    // Its APIService may have been written through another server a moment ago.
    if (http.path.starts_with("/apis/") && net::Parameter(http.query, "resourceVersion") != "0") {
      SKIFF_TRY(registry_.CatchUp(call));
    }
    const Aggregator::Registration api = options_.aggregator->FindForPath(http.path);
    if (api.server) {
      // Counted among the streams, so that an extension server that hangs takes no seats from this one's own kinds.
      Ticket ticket = SKIFF_TRY(Admit(call, RequestKind::kLongRunning, "proxied"));
      if (IsLarge(http.body.size())) SKIFF_TRY(ticket.Hold(http.body.size()));
      return ProxyToExtensionServer(registry_, api, call, exchange);
    }
  }
  if (request) {
    ServeResource(registry_, call, exchange, options_.flow_control);
    return {};
  }
  SKIFF_TRY(registry_.Authorize(call, Lower(http.method), http.path));
  Ticket ticket = SKIFF_TRY(AdmitPath(call, http));
  if (http.path.starts_with("/skiff/")) return options_.extension(exchange, ticket);
  return ticket.Run([&]() -> Result<> {
    const net::HttpResponse response = SKIFF_TRY(Describe(http));
    if (IsLarge(response.body.size())) SKIFF_TRY(ticket.Hold(response.body.size()));
    exchange.Respond(response);
    return {};
  });
}

Result<Ticket> HttpFront::Admit(const Call& call, RequestKind kind, std::string_view what) const {
  if (options_.flow_control == nullptr) return Ticket();
  return options_.flow_control->Admit(call, kind, what);
}

Result<Ticket> HttpFront::AdmitPath(const Call& call, const net::HttpRequest& request) const {
  if (request.path == "/metrics") return Ticket();  // An overloaded server must still say so.
  const bool control = request.path.starts_with("/skiff/") && request.method != "GET";
  return Admit(call, control ? RequestKind::kControl : RequestKind::kReadOnly, request.path);
}

Result<net::HttpResponse> HttpFront::Describe(const net::HttpRequest& request) {
  if (request.method == "GET" || request.method == "HEAD") {
    if (request.path == "/metrics") {
      net::HttpResponse metrics = ServeMetrics(registry_);
      if (options_.more_metrics) metrics.body += options_.more_metrics();
      return metrics;
    }
    SKIFF_TRY(registry_.store().CatchUp());
    const bool is_index = request.path == "/openapi/v3" || request.path == "/openapi/v3/";
    const bool lists_apis = is_index || ListsGroupVersions(request.path);
    const auto aggregated = options_.aggregator != nullptr && lists_apis ? options_.aggregator->Discover()
                                                                         : std::vector<AggregatedVersion>();
    if (is_index && !aggregated.empty()) {
      net::HttpResponse index = openapi_.Serve({.path = request.path}).value();
      AddToOpenApiIndex(aggregated, index);
      return index;
    }
    if (auto response = ServeDiscovery(registry_.catalog(), request, aggregated)) {
      if (request.method != "GET" && !lists_apis)
        return Fail(Reason::kMethodNotAllowed, "the server does not allow this method on the requested resource");
      return EncodedFor(request, *std::move(response));
    }
    if (auto response = openapi_.Serve(request)) return *std::move(response);
  }
  return Fail(Reason::kNotFound, "the server could not find the requested resource");
}

}  // namespace skiff::apiserver
