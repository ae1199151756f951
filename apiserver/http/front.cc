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
    : registry_(registry),
      authenticator_(authenticator),
      extension_(std::move(extension)),
      openapi_(registry.catalog()),
      aggregator_(aggregator) {}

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
  if (aggregator_ != nullptr) {
    // Its APIService may have been written through another server a moment ago.
    if (http.path.starts_with("/apis/") && net::Parameter(http.query, "resourceVersion") != "0") {
      SKIFF_TRY(registry_.CatchUp(call));
    }
    const Aggregator::Registration api = aggregator_->FindForPath(http.path);
    if (api.server) return ProxyToExtensionServer(registry_, api, call, exchange);
  }
  if (request) {
    ServeResource(registry_, call, exchange);
    return {};
  }
  SKIFF_TRY(registry_.Authorize(call, Lower(http.method), http.path));
  if (http.path.starts_with("/skiff/")) return extension_(exchange);
  exchange.Respond(SKIFF_TRY(Describe(http)));
  return {};
}

Result<net::HttpResponse> HttpFront::Describe(const net::HttpRequest& request) {
  if (request.method == "GET" || request.method == "HEAD") {
    if (request.path == "/metrics") return ServeMetrics(registry_);
    SKIFF_TRY(registry_.store().CatchUp());
    const bool is_index = request.path == "/openapi/v3" || request.path == "/openapi/v3/";
    const bool lists_apis = is_index || ListsGroupVersions(request.path);
    const auto aggregated =
        aggregator_ != nullptr && lists_apis ? aggregator_->Discover() : std::vector<AggregatedVersion>();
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
